import { z } from 'zod';
import type { JsonObject } from '../../../shared/base/index.js';
import { jsonArray } from '../../../shared/runtime/http.js';
import { accountControlKey, securityControlKey } from '../../../shared/sources/index.js';
import type { Held, Replica } from '../index.js';
import type { GatewayReplicaStore } from './store.js';

const PAGE_ITEMS = 1000;

const flags = { enabled: z.boolean(), sourceVersion: z.int() };

export const controlSnapshotSchema = z.object({
  ready: z.boolean(),
  accounts: z.array(z.object({ accountId: z.int(), displayName: z.string(), ...flags })),
  securities: z.array(
    z.object({ ticker: z.string(), companyName: z.string(), halted: z.boolean(), ...flags }),
  ),
});

/** The gateway's view at the moment of the call, however slowly it is then read. */
export function controlSnapshot(store: GatewayReplicaStore): AsyncIterable<string> {
  const ready = store.isReady;
  const controls = new Map(store.controls.unchecked.table.entries());
  const { doubtedControls } = store;
  const heldBy = <R extends JsonObject>(replica: Replica<R>): Copy<R> => ({
    entries: store.controls.isReady && replica.isReady ? replica.unchecked.table.copy() : [],
    staleKeys: replica.staleKeys,
  });

  // A control that is withheld or in doubt admits nothing, so it shows as disabled.
  const flagsOf = (key: string): { enabled: boolean; halted: boolean } => {
    const held = controls.get(key);
    return {
      enabled: !doubtedControls.has(key) && (held === undefined || held.record?.enabled === true),
      halted: held?.record?.halted === true,
    };
  };
  const accounts = pagesOf(heldBy(store.accounts), ({ accountId, displayName }) => ({
    accountId,
    displayName,
    enabled: flagsOf(accountControlKey(accountId)).enabled,
  }));
  const securities = pagesOf(heldBy(store.securities), ({ ticker, companyName }) => ({
    ticker,
    companyName,
    ...flagsOf(securityControlKey(ticker)),
  }));

  return (async function* () {
    yield `{"ready":${String(ready)},"accounts":`;
    yield* jsonArray(accounts);
    yield ',"securities":';
    yield* jsonArray(securities);
    yield '}';
  })();
}

interface Copy<R> {
  readonly entries: Iterable<[string, Held<R>]>;
  readonly staleKeys: ReadonlySet<string>;
}

function* pagesOf<R>(
  { entries, staleKeys }: Copy<R>,
  present: (record: R) => object,
): Generator<object[]> {
  const page: object[] = [];
  for (const [key, { record, version }] of entries) {
    if (record !== undefined && !staleKeys.has(key))
      page.push({ ...present(record), sourceVersion: version });
    if (page.length === PAGE_ITEMS) yield page.splice(0);
  }
  yield page;
}
