import { invariant, type JsonObject } from '../../../shared/base/index.js';
import { keySpellerOf, positionOf, type Delta } from '../../../shared/feed/index.js';
import type { Saved } from '../cache/state-cache.js';
import type { Base } from '../cache/state-file.js';
import { LastKnown } from '../replica/last-known.js';
import { checkUnread, type LoadedSnapshot, type Records } from '../replica/records.js';
import type { Confirmation } from './confirmation.js';
import type { SubscriberOptions } from './options.js';

/** A snapshot that has passed its own checks. It must be installed or discarded, since it holds a file open. */
export interface Candidate<R> {
  readonly snapshot: LoadedSnapshot<R>;
  readonly base?: Base;
}

export function discard(candidate: Candidate<unknown> | undefined): void {
  void candidate?.base?.file.close();
}

/** Keeps the three views of one state in step: the replica, what is last known, and the cache. */
export class Holdings<R extends JsonObject> {
  readonly lastKnown: LastKnown<R>;
  spellKey = keySpellerOf([]);
  private keySpelling: readonly string[] | undefined;
  private installs = 0;

  constructor(
    private readonly options: SubscriberOptions<R>,
    private readonly records: Records<R>,
  ) {
    this.lastKnown = new LastKnown(options.definition.name, options.clock);
  }

  spellAs(keySpelling: readonly string[]): void {
    this.keySpelling = keySpelling;
    this.spellKey = keySpellerOf(keySpelling);
  }

  async download(signal: AbortSignal): Promise<Candidate<R>> {
    const { feed, cache } = this.options;
    const chunks = await feed.snapshot(signal);
    if (cache === undefined) return { snapshot: await this.read(chunks, signal) };
    return cache.copy(chunks, (copied) => this.read(copied, signal));
  }

  /** Reads the saved state, which is last known from then on. */
  async recall(signal: AbortSignal): Promise<Saved<LoadedSnapshot<R>> | undefined> {
    const saved = await this.options.cache?.load((chunks) => this.read(chunks, signal));
    if (saved === undefined) return undefined;
    this.lastKnown.recall(saved.snapshot.table, saved.confirmedMs);
    this.spellAs(this.keySpelling ?? saved.keySpelling);
    return saved;
  }

  install({ snapshot: { table, position }, base }: Candidate<R>, signal: AbortSignal): void {
    this.options.apply({ type: 'replace', table, position, isSaved: base?.isSaved });
    this.lastKnown.install(table);
    this.options.cache?.install(base);
    const install = (this.installs += 1);
    void checkUnread(table, () => !signal.aborted && this.installs === install);
  }

  advance(deltas: readonly Delta[]): void {
    const last = deltas.at(-1);
    invariant(last !== undefined, 'there is a delta to apply');
    const position = positionOf(last);
    this.options.apply({ type: 'advance', changes: this.records.changesIn(deltas), position });
    this.options.cache?.advance(deltas, position);
  }

  confirm(confirmed: Confirmation): void {
    this.lastKnown.confirm(confirmed);
    if (confirmed.whole !== undefined)
      this.options.cache?.confirm(confirmed.whole.sentMs, this.keySpelling ?? []);
  }

  /** The history that it was on may be gone. */
  forget(detail: string): void {
    this.lastKnown.forget(detail);
    this.options.cache?.forget();
  }

  private async read(
    chunks: AsyncIterable<Uint8Array>,
    signal: AbortSignal,
  ): Promise<LoadedSnapshot<R> & { rows: number }> {
    const snapshot = await this.records.load(chunks, signal);
    await this.options.checkSnapshot?.(snapshot, signal);
    return snapshot;
  }
}
