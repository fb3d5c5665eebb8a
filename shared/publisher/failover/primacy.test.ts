import { expect, test } from 'vitest';
import { systemClock } from '../../base/index.js';
import { sign, type Journal } from '../../journal/index.js';
import { silentLog } from '../../runtime/log.js';
import { Primacy } from './primacy.js';

const claimOf = (lineage: string, term: number) => ({
  term,
  epoch: 1,
  lineage,
  instance: lineage,
  address: lineage,
});

test.each([
  ['a stranger with a higher term', claimOf('stranger', 6), 'stranger'],
  ['a stranger with the same term', claimOf('stranger', 5), undefined],
  ['its own server, from before a restore', claimOf('own', 6), undefined],
  ['the server that it was promoted from, from before a restore', claimOf('parent', 6), undefined],
])(
  'a replica brings a copy that was just promoted the claim of %s',
  async (_, claim, successor) => {
    const tenure = { claim: claimOf('own', 5), recordedLineage: 'parent', secret: 's' };
    const primacy = new Primacy({
      source: 'security',
      journal: { tenure: () => Promise.resolve(tenure) } as unknown as Journal,
      peers: { ask: () => Promise.resolve(undefined), listen: () => undefined },
      clock: systemClock,
      log: silentLog,
    });
    const refusal = await primacy.confirm(sign({ claim }, 's')).then(
      () => undefined,
      (error: unknown) => (error as { code: string }).code,
    );
    expect([primacy.successor?.address, refusal]).toEqual([successor, successor && 'SUPERSEDED']);
  },
);
