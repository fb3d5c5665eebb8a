import { isDeepStrictEqual } from 'node:util';
import type { LatestStore, LatestView } from '../../../shared/journal/latest/store.js';
import { foldOf, inKeyOrder } from './database.js';
import type { SimulatedJournal } from './journal.js';

async function* onePage<T>(page: T) {
  yield page;
}

/** Stands in for `SqlLatestStore`, with every key in one range. */
export class SimulatedLatestStore implements LatestStore {
  constructor(private readonly journal: SimulatedJournal) {}

  async read<T>(work: (view: LatestView) => Promise<T>): Promise<T> {
    const { tables, head } = await this.journal.query(({ tables, head }) => ({ tables, head }));
    const rows = foldOf(tables);
    const damaged = [...new Set([...tables.latest.keys(), ...rows.map(({ key }) => key)])].filter(
      (key) =>
        !isDeepStrictEqual(
          tables.latest.get(key),
          rows.find((row) => row.key === key),
        ),
    );
    return work({
      head,
      firstStartFinished: true,
      runningSum: tables.latestSum,
      sumOffset: tables.sumOffset,
      stored: () => onePage(inKeyOrder(tables.latest.values())),
      folded: () => onePage(rows),
      audit: () => onePage({ range: { after: undefined, through: undefined }, rows, damaged }),
    });
  }

  mend(): Promise<void> {
    return this.journal.withHeadLock((locked) =>
      locked.amend((tables) => ({ latest: new Map(foldOf(tables).map((row) => [row.key, row])) })),
    );
  }

  setSumOffset(sumOffset: number): Promise<void> {
    return this.journal.withHeadLock((locked) => locked.amend(() => ({ sumOffset })));
  }
}
