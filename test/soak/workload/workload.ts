import { setMaxListeners } from 'node:events';
import { SOURCES, type Read, type Write } from '../history.js';
import { pause } from '../pause.js';
import { Random } from '../random.js';
import type { Addresses, Copy } from '../system/system.js';
import { ALL_KEYS, LATE_KEYS, put, putOrDelete, SHARED_KEYS, type Feed } from './changes.js';
import { admit, lookUp } from './reader.js';
import { writeByRest, writeControl } from './rest-writer.js';
import { SqlWriter } from './sql-writer.js';

/** The mean gap between a worker's turns. Each has one request in flight, which bounds the load. */
const GAP_MS = { write: 150, control: 250, plain: 40, sync: 200, admit: 60 };
const ROLLBACK_SHARE = 0.2;
const MAX_HOLD_MS = 60;
const LATE_HOLD_MS = [1000, 8000] as const;
/** With more controls in force than this, few admissions would be accepted. */
const RESTRICTED_KEYS = 6;

type Turn = (random: Random, id: string) => Promise<unknown>;

/** The writers and readers, and all that they were told. */
export class Workload {
  readonly writes: Write[] = [];
  readonly reads: Read[] = [];
  private readonly restricted = new Set<string>();
  private readonly workers: Promise<void>[] = [];
  private readonly sqlWriters: SqlWriter[] = [];
  private readonly stopping = new AbortController();

  constructor(
    private readonly addresses: Addresses,
    private readonly seed: number,
    private readonly onIncident: (incident: string) => void,
  ) {
    setMaxListeners(0, this.stopping.signal);
  }

  start() {
    for (const source of ['account', 'security'] as const) {
      this.repeat(`${source}-rest-1`, GAP_MS.write, this.restWrites(source));
      this.repeat(`${source}-rest-2`, GAP_MS.write, this.restWrites(source));
      this.repeat(`${source}-sql`, GAP_MS.write, this.transactions(source));
      this.repeat(`${source}-late`, GAP_MS.write, this.lateTransactions(source));
    }
    for (const gateway of this.addresses.hosts.risk) {
      this.repeat(`${gateway.name}-control`, GAP_MS.control, this.controls(gateway));
      this.repeat(`${gateway.name}-admit`, GAP_MS.admit, (random) => this.admit(gateway, random));
      for (const kind of ['plain', 'sync'] as const) {
        this.repeat(`${gateway.name}-${kind}`, GAP_MS[kind], async (random) => {
          const source = random.pick(SOURCES);
          this.reads.push(await lookUp(gateway, kind, source, random.pick(ALL_KEYS[source])));
        });
      }
    }
  }

  async stop() {
    this.stopping.abort();
    await Promise.all(this.workers);
    await Promise.all(this.sqlWriters.map((writer) => writer.close()));
  }

  /** Puts each replica's final state in the history. */
  async readEveryKey() {
    for (const gateway of this.addresses.hosts.risk) {
      for (const source of SOURCES) {
        const lookups = ALL_KEYS[source].map((key) => lookUp(gateway, 'sync', source, key));
        this.reads.push(...(await Promise.all(lookups)));
      }
    }
  }

  private repeat(name: string, gapMs: number, turn: Turn) {
    const { signal } = this.stopping;
    const random = new Random(this.seed, name);
    const work = async () => {
      for (let count = 1; !signal.aborted; count++) {
        await turn(random, `${name}.${count}`);
        await pause(random.between(0, 2 * gapMs), signal);
      }
    };
    this.workers.push(work().catch((error: unknown) => this.onIncident(`${name}: ${error}`)));
  }

  private restWrites(source: Feed): Turn {
    return async (random, id) => {
      const change = putOrDelete(id, source, random.pick(SHARED_KEYS[source]), random);
      this.writes.push(await writeByRest(this.addresses.balancers[source], change));
    };
  }

  private transactions(source: Feed): Turn {
    const writer = this.sqlWriter(source);
    return async (random, id) => {
      const keys = random.shuffle(SHARED_KEYS[source]).slice(0, random.pick([1, 1, 2]));
      const writes = await writer.transact({
        changes: keys.map((key) => putOrDelete(`${id}.${key}`, source, key, random)),
        via: 'sql',
        ...this.drawEnding(random, 0, MAX_HOLD_MS),
      });
      this.writes.push(...writes);
    };
  }

  /** Their outbox rows become visible long after rows with higher ids were sequenced. */
  private lateTransactions(source: Feed): Turn {
    const writer = this.sqlWriter(source);
    return async (random, id) => {
      const writes = await writer.transact({
        changes: [put(id, source, random.pick(LATE_KEYS[source]))],
        via: 'late-sql',
        ...this.drawEnding(random, ...LATE_HOLD_MS),
      });
      this.writes.push(...writes);
    };
  }

  /** Each flips a key, and then at once asks the same gateway to admit against it. */
  private controls(gateway: Copy): Turn {
    const { restricted } = this;
    return async (random, id) => {
      const key = random.pick(restricted.size < RESTRICTED_KEYS ? ALL_KEYS.risk : [...restricted]);
      const restricts = !restricted.delete(key);
      if (restricts) restricted.add(key);
      const write = await writeControl(gateway, id, key, restricts);
      this.writes.push(write);
      await this.admit(gateway, random, write.record);
    };
  }

  private async admit(gateway: Copy, random: Random, about: Write['record'] = {}) {
    const { accountId, ticker } = {
      accountId: Number(random.pick(SHARED_KEYS.account)),
      ticker: random.pick(SHARED_KEYS.security),
      ...about,
    };
    this.reads.push(await admit(gateway, accountId, ticker));
  }

  private drawEnding(random: Random, minHoldMs: number, maxHoldMs: number) {
    const holdMs = random.between(minHoldMs, maxHoldMs);
    return {
      hold: () => pause(holdMs, this.stopping.signal),
      ending: random.chance(ROLLBACK_SHARE) ? 'ROLLBACK' : 'COMMIT',
    } as const;
  }

  private sqlWriter(source: Feed) {
    const writer = new SqlWriter(source, this.addresses.databases[source]);
    this.sqlWriters.push(writer);
    return writer;
  }
}
