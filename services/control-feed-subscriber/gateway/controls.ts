import {
  batchesOf,
  ControlfeedError,
  isJsonObject,
  Wakeup,
  type Clock,
  type JsonObject,
} from '../../../shared/base/index.js';
import { conform, type Position } from '../../../shared/feed/index.js';
import { MAX_MERGED_CHANGES, type Write } from '../../../shared/outbox/index.js';
import type { Source } from '../../../shared/publisher/index.js';
import type { Log } from '../../../shared/runtime/log.js';
import type { Author } from '../../../shared/runtime/trace.js';
import { risk, type Control } from '../../../shared/sources/index.js';
import type { Held, ReadonlyTable } from '../index.js';
import { controlAfter, withRestrictionsOf, type Decision } from './decision.js';
import { restricts, type GatewayReplicaStore } from './store.js';

/** Long enough for the journal fallback, if the stream has just gone silent. */
const OWN_WRITE_TIMEOUT_MS = 2000;
const IDLE_WAIT_MS = 10_000;
const WRITE_BACK_AUTHOR: Author = { actor: 'gateway write-back' };

export interface ControlsOptions {
  readonly source: Source<Control>;
  readonly store: GatewayReplicaStore;
  /** Resolves once the store's controls hold all that was committed for a key before the call. */
  readonly sync: (timeoutMs: number, key: string) => Promise<void>;
  readonly clock: Clock;
  readonly log: Log;
}

interface Committed {
  readonly control: Control;
  /** A version from before it was written. */
  readonly after: number;
}

/** Makes halts and disables durable, and keeps them in force when their database is restored. */
export class Controls {
  readonly counts = { writtenBack: 0 };
  private readonly unseen = new Map<string, Committed>();
  private readonly wakeup: Wakeup;

  constructor(private readonly options: ControlsOptions) {
    this.wakeup = new Wakeup(options.clock);
  }

  /** Once this resolves the decision is durable, and this gateway admits nothing against it. */
  async set(decision: Decision, author: Author): Promise<void> {
    const control = controlAfter(decision);
    if (decision.ifVersion !== undefined)
      await this.assertAt(risk.keyOf(control), decision.ifVersion);
    const amend = (row: JsonObject | undefined): Control => controlAfter(decision, row);
    return this.commit(control, { op: 'amend', key: risk.keyOf(control), amend }, author);
  }

  /**
   * Refuses a snapshot that has lost restrictions with its history, after writing them back. The next
   * snapshot has them, and until then the replica keeps its own copy, even through a second restore. Nothing
   * is written back from a saved state that has yet to catch up.
   */
  async checkSnapshot(snapshot: ReadonlyTable<Control>, at: Position): Promise<void> {
    const { source, store } = this.options;
    const { table, position } = store.controls.unchecked;
    const lost = [...table.entries()].flatMap(
      ([key, held]) => lostBy(key, held, snapshot.get(key)) ?? [],
    );
    if (position === undefined || store.areControlsRecalled || lost.length === 0) return;
    // A restriction that has gone was lifted on purpose only if the snapshot comes later in one history. While
    // a URL is being moved, the snapshot can be of the new server and these answers of the old. The snapshot is
    // asked about first, so that answers which move between the two cannot find both.
    const comesLater = at.version >= position.version && (await source.presenceOf(at)) !== 'absent';
    const presence = await source.presenceOf(position);
    // Where the position has been pruned, only a later epoch can show that a restore may have come between.
    if (presence === 'present' || (presence === 'pruned' && position.epoch === at.epoch)) {
      if (comesLater) return;
      throw new ControlfeedError(
        'SOURCE_NOT_READY',
        'it lacks a halt or disable, and does not follow the replica',
      );
    }

    for (const batch of batchesOf(lost, MAX_MERGED_CHANGES)) {
      await Promise.all(batch.map((control) => this.writeBack(control)));
    }
    const message = `it lacked ${lost.length} halts or disables, which have been written back`;
    throw new ControlfeedError('SOURCE_NOT_READY', message);
  }

  /** Sees acknowledged controls into the replica. Their keys are closed until then. */
  async step(signal: AbortSignal): Promise<void> {
    const [next] = this.unseen;
    if (next === undefined) {
      await this.wakeup.wait(IDLE_WAIT_MS, signal);
      return;
    }
    const [name, committed] = next;
    await this.bringIntoForce(committed);
    if (this.unseen.get(name) === committed) this.unseen.delete(name);
    this.closeUnseen();
  }

  /** It takes no lock. What it guards against is the minute that an operator spends reading. */
  private async assertAt(key: string, version: number): Promise<void> {
    const { store, sync } = this.options;
    await sync(OWN_WRITE_TIMEOUT_MS, key);
    if ((store.controls.unchecked.table.get(key)?.version ?? 0) === version) return;
    throw new ControlfeedError(
      'CONFLICT',
      'the control has changed since it was shown; look at it again',
    );
  }

  private closeUnseen(): void {
    const keys = [...this.unseen.values()].map(({ control }) => risk.keyOf(control));
    this.options.store.unseenControls = new Set(keys);
  }

  private async commit(control: Control, write: Write<Control>, author: Author): Promise<void> {
    const { source, store, log } = this.options;
    const before = store.controls.unchecked.position?.version ?? 0;
    const outcome = await source.write(write, author);
    const committed = { control, after: outcome === 'unchanged' ? 0 : before };
    try {
      await this.bringIntoForce(committed);
    } catch (error) {
      // The control is durable, and the replica may be ready without it.
      const key = risk.keyOf(control);
      log.warn({ key, error }, 'a control is not yet seen in the replica, so its key is closed');
      this.unseen.set(JSON.stringify(control), committed);
      this.closeUnseen();
      this.wakeup.wake();
    }
  }

  /** A current replica that lacks the control shows that it was lifted since, or that a restore took it. */
  private async bringIntoForce({ control, after }: Committed): Promise<void> {
    const { store, sync } = this.options;
    const key = risk.keyOf(control);
    await sync(OWN_WRITE_TIMEOUT_MS, key);
    if (covers(store.controls.unchecked.table.get(key)?.record, control)) return;
    if (await this.isJournalled(control, after)) return;
    await this.writeBack(control);
    await sync(OWN_WRITE_TIMEOUT_MS, key);
  }

  private async isJournalled(control: Control, after: number): Promise<boolean> {
    const { entries } = await this.options.source.readJournal({
      key: risk.keyOf(control),
      after,
      limit: 1000,
    });
    let last = after;
    for (const text of entries) {
      const entry: unknown = JSON.parse(text);
      if (!isJsonObject(entry)) continue;
      const found = conform(risk, entry.record);
      if (found.ok && covers(found.value, control)) return true;
      last = Number(entry.version);
    }
    return last > after && this.isJournalled(control, last);
  }

  /** Adds to the restrictions that the row has, and never takes one away. */
  private async writeBack(held: Control): Promise<void> {
    const key = risk.keyOf(held);
    const amend = (row: JsonObject | undefined): Control => withRestrictionsOf(held, row);
    await this.options.source.write({ op: 'amend', key, amend }, WRITE_BACK_AUTHOR);
    this.counts.writtenBack += 1;
    this.options.log.warn({ key }, 'wrote back a control that the risk database had lost');
  }
}

/** The restriction to write back, if the key was closed to orders and the snapshot would open it. */
function lostBy(
  key: string,
  held: Held<Control>,
  found: Held<Control> | undefined,
): Control | undefined {
  if (held.record !== undefined)
    return covers(found?.record, held.record) ? undefined : held.record;
  // A withheld control admits nothing, and may have been a halt.
  if (found !== undefined && (found.record === undefined || restricts(found.record)))
    return undefined;
  const name = key.slice(key.indexOf(':') + 1);
  const closed = key.startsWith('account:')
    ? { accountId: Number(name), enabled: false }
    : { ticker: name, enabled: true, halted: true };
  const control = conform(risk, closed, key);
  return control.ok ? control.value : undefined;
}

/** Whether `found` has every restriction that `held` has. */
function covers(found: Control | undefined, held: Control): boolean {
  return (held.enabled || found?.enabled === false) && (!held.halted || found?.halted === true);
}
