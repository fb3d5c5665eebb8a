/** The halts and disables in force, each with the entry that began it. */
import pLimit from 'p-limit';
import { batchesOf, ControlfeedError } from '../../../shared/base/index.js';
import type { PastEntry } from '../../../shared/feed/index.js';
import { readChanges } from '../../../shared/history/index.js';
import type { Source } from '../../../shared/publisher/index.js';
import type { Control, Halt, Halts } from '../../../shared/sources/index.js';
import type { Held } from '../index.js';
import type { GatewayReplicaStore } from './store.js';

const SYNC_TIMEOUT_MS = 5000;
const PAGE_ENTRIES = 20;
const KEYS_AT_ONCE = 2;

const KINDS = ['halted', 'disabled', 'withheld'] as const;
type Kind = Halt['kind'];
type State = Pick<PastEntry, 'state' | 'record'>;

const HOLDS: Record<Kind, (state: State) => boolean> = {
  halted: ({ record }) => record?.halted === true,
  disabled: ({ record }) => record?.enabled === false,
  withheld: ({ state }) => state === 'withheld',
};

export class HaltList {
  /** By what the replica holds for a key, so the journal is read once for each change. */
  private readonly known = new WeakMap<Held<Control>, Halt[]>();
  private readonly turns = pLimit(1);

  constructor(
    private readonly source: Source<Control>,
    private readonly store: GatewayReplicaStore,
    private readonly sync: (timeoutMs: number) => Promise<void>,
  ) {}

  /** It has all that was committed before the call. */
  async read(): Promise<Halts> {
    await this.sync(SYNC_TIMEOUT_MS);
    const { table, position } = this.store.controls.unchecked;
    if (position === undefined) throw replaced();
    const controls = [...table.entries()];
    const halts: Halt[] = [];
    await this.turns(async () => {
      for (const batch of batchesOf(controls, KEYS_AT_ONCE))
        halts.push(
          ...(await Promise.all(batch.map(([key, held]) => this.haltsOf(key, held)))).flat(),
        );
    });
    return { at: position, halts: halts.sort((a, b) => b.version - a.version) };
  }

  private async haltsOf(key: string, held: Held<Control>): Promise<Halt[]> {
    const known = this.known.get(held);
    if (known !== undefined) return known;
    const { record = null, version: keyVersion } = held;
    const now: State = { state: record === null ? 'withheld' : 'present', record };
    const { ticker, accountId } = record ?? {};
    const halts: Halt[] = [];
    for (const kind of KINDS.filter((one) => HOLDS[one](now))) {
      const { entry, isPruned } = await this.beginningOf(HOLDS[kind], key, keyVersion);
      const reason = reasonIn(now, kind) ?? held.refused?.reason;
      const hasReason = (state: State): boolean =>
        HOLDS[kind](state) && reasonIn(state, kind) === reason;
      const giver =
        entry.version === keyVersion || reason === undefined
          ? entry
          : (await this.beginningOf(hasReason, key, keyVersion)).entry;
      const { time: since, actor, version } = entry;
      const reasonBy = giver.actor === actor ? undefined : giver.actor;
      halts.push({
        kind,
        key,
        ticker,
        accountId,
        since,
        actor,
        isPruned,
        reason,
        reasonBy,
        version,
        keyVersion,
      });
    }
    this.known.set(held, halts);
    return halts;
  }

  /** The oldest entry since which something has held. The newest may be a repair's copy, or be about the other flag. */
  private async beginningOf(
    holds: (state: State) => boolean,
    key: string,
    newest: number,
  ): Promise<{ entry: PastEntry; isPruned?: true }> {
    const { lanes, tables } = this.source;
    for (let entry: PastEntry | undefined; ;) {
      const query = { key, before: entry?.version ?? newest + 1, limit: PAGE_ENTRIES };
      const { entries, hasMore, floor } = await readChanges(lanes.reading, tables, query);
      const end = entries.findIndex((one) => one.version < newest && !holds(one));
      entry = entries.slice(0, end === -1 ? undefined : end).at(-1) ?? entry;
      if (entry === undefined) throw replaced();
      if (end !== -1 || !hasMore)
        return { entry, isPruned: entry.version <= floor ? true : undefined };
    }
  }
}

function reasonIn({ record }: State, kind: Kind): string | undefined {
  const reason = record?.[kind === 'halted' ? 'haltReason' : 'disableReason'];
  return typeof reason === 'string' ? reason : undefined;
}

function replaced(): Error {
  return new ControlfeedError('SOURCE_NOT_READY', 'the journal has just been replaced; try again');
}
