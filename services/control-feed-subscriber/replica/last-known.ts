import { ControlfeedError, type Clock } from '../../../shared/base/index.js';
import type { Confirmation } from '../subscription/confirmation.js';
import type { Held } from './held.js';
import type { ReadonlyTable } from './table.js';

interface Known<R> {
  readonly table: ReadonlyTable<R>;
  /** When it was last current for every key. `-Infinity` if that cannot be told. */
  readonly wholeMs: number;
  /** A later moment, for all but these keys. */
  readonly partial?: { readonly atMs: number; readonly keys: readonly string[] };
}

/**
 * The newest table that was ever confirmed, and when. Deltas only make a table newer, so that moment holds for
 * as long as the table lives. A new snapshot may be older than the table before it, which therefore stays
 * until the snapshot is confirmed.
 */
export class LastKnown<R> {
  private known: Known<R> | undefined;
  private installed: ReadonlyTable<R> | undefined;
  private whyNone = 'has no state yet';

  constructor(
    private readonly source: string,
    private readonly clock: Clock,
  ) {}

  /** A state that another process confirmed, and that no probe has vetted. */
  recall(table: ReadonlyTable<R>, confirmedMs: number): void {
    this.known = { table, wholeMs: confirmedMs };
  }

  install(table: ReadonlyTable<R>): void {
    this.installed = table;
  }

  confirm({ whole, partial }: Confirmation): void {
    const { installed: table, known } = this;
    if (table === undefined || (whole ?? partial) === undefined) return;
    this.known = {
      table,
      wholeMs: whole?.sentMs ?? (known?.table === table ? known.wholeMs : -Infinity),
      partial: partial && { atMs: partial.probe.sentMs, keys: partial.keys },
    };
  }

  /** What it holds may never have been true of today's history. */
  forget(detail: string): void {
    this.known = this.installed = undefined;
    this.whyNone = `has dropped its state, whose history may be gone: ${detail}`;
  }

  /** Throws `REPLICA_NOT_READY` if there is no state. */
  find(key: string): { held: Held<R> | undefined; ageMs: number } {
    if (this.known === undefined)
      throw new ControlfeedError('REPLICA_NOT_READY', `the ${this.source} replica ${this.whyNone}`);
    const { table, wholeMs, partial } = this.known;
    const asOfMs = partial === undefined || partial.keys.includes(key) ? wholeMs : partial.atMs;
    return { held: table.get(key), ageMs: Math.ceil(this.clock.nowMs() - asOfMs) };
  }
}
