import { hasCode } from '../../shared/base/index.js';
import { MAX_RECORD_TEXT_BYTES } from '../../shared/feed/index.js';
import type { Database, NewRow } from './model/database.js';
import type { Change } from './oracle/ledger.js';
import type { World } from './world.js';

/** Marks a record that the source accepts and an older subscriber's schema refuses. */
export const NEWER_NAME = 'Newer';

/** The last two sort one way in UTF-8 and the other in UTF-16. */
export const KEYS = ['IBM', 'A', 'BRK.B', 'M&M', '7203', 'AA', 'BF-B', 'ｱ', '𠀀'];
const BURST_WRITES = 6;
const HUGE_RECORD = 'x'.repeat(MAX_RECORD_TEXT_BYTES + 1);

type Draft = readonly [row: Omit<NewRow, 'actor'>, change: Change];

/** Programs that write outbox rows in transactions of their own, and say what each must become. */
export class Writers {
  /** By the actor of the row. */
  readonly intentions = new Map<string, Change>();
  /** Transactions that have not ended. */
  open = 0;

  constructor(private readonly world: World) {}

  async keepWriting(database: () => Database, goesOn: () => boolean): Promise<void> {
    const { timeline, random, plan } = this.world;
    while (goesOn()) {
      const keys = Array.from({ length: random.pick([1, 1, 1, 2, 5]) }, () =>
        random.pick(KEYS.slice(0, plan.keys)),
      );
      this.open += 1;
      await this.transact(database(), keys.sort());
      this.open -= 1;
      await timeline.sleep(random.between(0, plan.maxWritePauseMs));
    }
  }

  /** One good row, committed at once. It takes no lock, so no open transaction may have its key. */
  put(database: Database, key: string): void {
    const transaction = database.begin();
    transaction.insert(this.sign(this.goodPut(key)));
    transaction.commit();
  }

  /** Keeps deltas on their way for about as long as a bootstrap takes. */
  burst(): void {
    const { timeline, random, plan, database } = this.world;
    for (let count = 0; count < BURST_WRITES; count++) {
      this.open += 1;
      timeline.after(random.between(0, 20 * plan.maxLatencyMs), () => {
        this.open -= 1;
        this.put(database, 'BURST');
        this.wakeSequencer();
      });
    }
  }

  /** The keys are sorted, so that writers do not deadlock. */
  private async transact(database: Database, keys: readonly string[]): Promise<void> {
    const { timeline, random } = this.world;
    const transaction = database.begin();
    try {
      for (const key of new Set(keys)) await transaction.lock(key);
      for (const key of keys) transaction.insert(this.sign(this.draft(key)));
      const { lastId } = database.tables;
      await timeline.sleep(random.between(0, random.pick([5, 5, 5, 5, 100, 100, 600, 5000])));
      if (random.chance(0.1)) {
        timeline.note('write rolled back');
        transaction.rollBack();
        return;
      }
      transaction.commit();
      if (database.tables.lastId > lastId) timeline.note('write committed late');
    } catch (error) {
      if (hasCode(error, 'DATABASE_BUSY', 'DATABASE_UNAVAILABLE')) return;
      throw error;
    }
    // A service's own routes wake its sequencer. Other programs wait for the poll.
    if (random.chance(0.7)) this.wakeSequencer();
  }

  private wakeSequencer(): void {
    const { process, sequencer } = this.world.random.pick(this.world.publishers);
    process.run(() => sequencer.wake());
  }

  private sign([row, change]: Draft): NewRow {
    const actor = `write-${this.intentions.size + 1}`;
    this.intentions.set(actor, change);
    return { ...row, actor };
  }

  private draft(key: string): Draft {
    const { random } = this.world;
    if (random.chance(0.1)) return this.badRow(key);
    if (random.chance(0.75)) return this.goodPut(key);
    const deletion = { op: 'delete', key, record: undefined };
    return [deletion, deletion];
  }

  private goodPut(key: string): Draft {
    const { random } = this.world;
    const name = `${random.pick(['Société', 'Plain', 'Plain', NEWER_NAME])} ${this.intentions.size}`;
    const [extra, canonicalExtra] = random.chance(0.2) ? [', "lot": 1e2', '"lot":100,'] : ['', ''];
    return [
      { op: 'put', key, record: `{ "ticker": "${key}", "companyName": "${name}"${extra} }` },
      { op: 'put', key, record: `{"companyName":"${name}",${canonicalExtra}"ticker":"${key}"}` },
    ];
  }

  private badRow(key: string): Draft {
    const { random, timeline } = this.world;
    const row = random.pick([
      { op: 'put', key, record: '{"ticker":' },
      { op: 'put', key, record: `{"ticker":"${key}"}` },
      { op: 'put', key, record: '{"ticker":"OTHER","companyName":"Other"}' },
      { op: 'put', key, record: undefined },
      { op: 'put', key, record: HUGE_RECORD },
      { op: 'merge', key, record: undefined },
      { op: 'delete', key: 'a\nb', record: undefined },
    ]);
    timeline.note('bad row');
    return [row, { op: 'skip', key: row.key === key ? key : '', record: undefined }];
  }
}
