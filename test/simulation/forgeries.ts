import type { World } from './world.js';

/** What a foreign writer may put on the feed's subject. None of it is a new entry that links. */
export const FORGERIES = {
  junk: ({ random }) => random.pick(['', 'hello', '{"epoch":', '{"version":"one"}', '[]']),
  'a wrong hash': (world) => forge(world, {}),
  'a future version': (world) => forge(world, { version: world.ledger.head.version + 50 }),
  'the next epoch': (world) => forge(world, { epoch: world.ledger.head.epoch + 1 }),
  'an absurd epoch': (world) => forge(world, { epoch: Number.MAX_SAFE_INTEGER }),
  'the first epoch': (world) => forge(world, { epoch: 1 }),
  'an old message': ({ broker, random }) => {
    const { messages = [] } = broker.stream ?? {};
    return messages.length === 0 ? '' : new TextDecoder().decode(random.pick(messages).bytes);
  },
} satisfies Record<string, (world: World) => string>;

function forge({ ledger, database, random }: World, fields: object): string {
  return JSON.stringify({
    epoch: ledger.head.epoch,
    version: ledger.head.version + 1,
    op: 'put',
    key: 'IBM',
    hash: String(random.between(0, 1e9)).padStart(64, 'f'),
    origin: random.pick([database.tables.origin, undefined]),
    record: { companyName: 'Forged', ticker: 'IBM' },
    ...fields,
  });
}
