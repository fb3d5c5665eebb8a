import {
  ControlfeedError,
  type Clock,
  type JsonObject,
  type Position,
} from '../../../shared/feed/index.js';
import { MAX_MERGED_CHANGES, type Source } from '../../../shared/outbox/index.js';
import { Wakeup } from '../../../shared/runtime/clock.js';
import type { Log } from '../../../shared/runtime/log.js';
import { risk, securityControlKey, type Control } from '../../../shared/sources/index.js';
import type { ReadonlyTable } from '../index.js';
import { restricts, type GatewayReplicaStore } from './store.js';

/** Long enough for the journal fallback, if the stream has just gone silent. */
const OWN_WRITE_TIMEOUT_MS = 2000;
const IDLE_WAIT_MS = 10_000;
const WRITE_BACK_ACTOR = 'gateway write-back';

export interface ControlsOptions {
  readonly source: Source<Control>;
  readonly store: GatewayReplicaStore;
  /** Resolves once the store's controls hold everything that was committed before the call. */
  readonly sync: (timeoutMs: number) => Promise<void>;
  readonly clock: Clock;
  readonly log: Log;
}

interface Acknowledged {
  readonly control: Control;
  /** A head that covered it. */
  readonly position: Position;
}

/** Makes halts and disables durable, and keeps them in force when their database is restored. */
export class Controls {
  readonly counts = { writtenBack: 0 };
  private readonly unseen = new Map<string, Acknowledged>();
  private readonly wakeup: Wakeup;

  constructor(private readonly options: ControlsOptions) {
    this.wakeup = new Wakeup(options.clock);
  }

  /** Once this resolves the control is durable, and this gateway admits nothing against it. */
  async set(control: Control, actor: string): Promise<void> {
    await this.options.source.write({ op: 'put', record: control }, actor);
    await this.takeEffect(control);
  }

  /** The same for the halt alone: whether the security is enabled stays as it is. */
  async setHalted(ticker: string, halted: boolean, actor: string): Promise<void> {
    const amend = (row: JsonObject | undefined): Control => ({
      ticker,
      enabled: row?.enabled !== false,
      halted,
    });
    await this.options.source.write({ op: 'amend', key: securityControlKey(ticker), amend }, actor);
    await this.takeEffect(amend(undefined));
  }

  /**
   * Refuses a snapshot that has lost restrictions with its history, after writing them back. The next
   * snapshot has them, and until then the replica keeps its own copy, even through a second restore.
   */
  async checkSnapshot(snapshot: ReadonlyTable<Control>): Promise<void> {
    const { table, position } = this.options.store.controls.unchecked;
    const lost = [...table.entries()].flatMap(([key, { record }]) =>
      record !== undefined && !covers(snapshot.get(key)?.record, record) ? [record] : [],
    );
    if (position === undefined || lost.length === 0) return;
    // In one unbroken history, a restriction that has gone was lifted on purpose.
    if (await this.options.source.contains(position)) return;

    for (let at = 0; at < lost.length; at += MAX_MERGED_CHANGES) {
      await Promise.all(lost.slice(at, at + MAX_MERGED_CHANGES).map((c) => this.writeBack(c)));
    }
    const message = `it lacked ${lost.length} halts or disables, which have been written back`;
    throw new ControlfeedError('SOURCE_NOT_READY', message);
  }

  /** Sees acknowledged controls into the replica. Admission is closed while there are any. */
  async step(signal: AbortSignal): Promise<void> {
    const { source, store, sync } = this.options;
    const [next] = this.unseen;
    if (next === undefined) {
      await this.wakeup.wait(IDLE_WAIT_MS, signal);
      return;
    }
    const [key, acknowledged] = next;
    await sync(OWN_WRITE_TIMEOUT_MS);
    if (restricts(acknowledged.control) && !(await source.contains(acknowledged.position))) {
      await this.writeBack(acknowledged.control);
      await sync(OWN_WRITE_TIMEOUT_MS);
    }
    if (this.unseen.get(key) === acknowledged) this.unseen.delete(key);
    store.unseenControls = this.unseen.size;
  }

  private async takeEffect(control: Control): Promise<void> {
    const { source, store, sync } = this.options;
    const position = await source.head();
    try {
      await sync(OWN_WRITE_TIMEOUT_MS);
    } catch {
      // The control is durable, and the replica may be ready without it.
      this.unseen.set(risk.keyOf(control), { control, position });
      store.unseenControls = this.unseen.size;
      this.wakeup.wake();
    }
  }

  /** Adds to the restrictions that the row has, and never takes one away. */
  private async writeBack(held: Control): Promise<void> {
    const key = risk.keyOf(held);
    const amend = (row: JsonObject | undefined): Control => {
      const enabled = held.enabled && row?.enabled !== false;
      if (held.ticker === undefined) return { ...held, enabled };
      return { ...held, enabled, halted: held.halted || row?.halted === true };
    };
    await this.options.source.write({ op: 'amend', key, amend }, WRITE_BACK_ACTOR);
    this.counts.writtenBack += 1;
    this.options.log.warn({ key }, 'wrote back a control that the risk database had lost');
  }
}

/** Whether `found` has every restriction that `held` has. */
function covers(found: Control | undefined, held: Control): boolean {
  return (held.enabled || found?.enabled === false) && (!held.halted || found?.halted === true);
}
