import { ControlfeedError } from '../../../shared/base/index.js';
import type { Process } from './process.js';
import type { Random } from './random.js';
import type { Timeline } from './timeline.js';

const UNAVAILABLE = {
  database: 'DATABASE_UNAVAILABLE',
  broker: 'BROKER_UNAVAILABLE',
  source: 'SERVICE_UNAVAILABLE',
} as const;
export type Server = keyof typeof UNAVAILABLE;

/** Longer than any deadline, so that a request can arrive after its sender has given up. */
const MAX_DELAY_MS = 6000;

export interface Impairment {
  readonly server: Server;
  /** Everyone, if absent. */
  readonly client?: Process;
  readonly kind: 'refusal' | 'silence' | 'loss' | 'delay' | 'duplication' | 'reordering';
}

export class Network {
  readonly impairments = new Set<Impairment>();
  /** When the last packet that was held up will have arrived. */
  clearAtMs = 0;

  constructor(
    readonly timeline: Timeline,
    readonly random: Random,
    readonly maxLatencyMs: number,
  ) {}

  link(client: Process, server: Server): Link {
    return new Link(this, client, server);
  }
}

/** Carries packets one way. Each arrives after the one before, unless the link reorders them. */
export type Channel = (arrive: () => void) => void;

/** One process's way to one server. */
export class Link {
  constructor(
    private readonly network: Network,
    readonly client: Process,
    private readonly server: Server,
  ) {}

  channel(): Channel {
    const { timeline, random, maxLatencyMs } = this.network;
    let lastArrivalMs = 0;
    return (arrive) => {
      if (this.suffers('refusal') || this.suffers('silence') || this.suffers('loss', 0.2)) return;
      let atMs = timeline.nowMs + random.between(1, maxLatencyMs);
      if (this.suffers('delay', 0.3)) atMs = this.holdUp(atMs, random.pick([300, MAX_DELAY_MS]));
      lastArrivalMs = atMs = Math.max(lastArrivalMs, atMs);
      if (this.suffers('reordering', 0.3)) atMs = this.holdUp(atMs, 300);
      timeline.after(atMs - timeline.nowMs, arrive);
      if (this.suffers('duplication', 0.3)) {
        timeline.after(this.holdUp(atMs, MAX_DELAY_MS) - timeline.nowMs, arrive);
      }
    };
  }

  /** A request and its answer. `serve` runs at the server, even if the client has given up or died. */
  call<T>(timeoutMs: number, serve: () => T | Promise<T>, out = this.channel()): Promise<T> {
    const { client } = this;
    return new Promise((resolve, reject) => {
      if (this.suffers('refusal')) {
        client.after(1, () => reject(this.unavailable('the connection was refused')));
        return;
      }
      const cancel = client.after(timeoutMs, () => reject(this.unavailable('no answer in time')));
      const answerWith = (settle: (outcome: any) => void) => (outcome: unknown) =>
        this.channel()(() =>
          client.run(() => {
            cancel();
            settle(outcome);
          }),
        );
      out(() => {
        new Promise<T>((served) => served(serve())).then(answerWith(resolve), answerWith(reject));
      });
    });
  }

  unavailable(cause: string): ControlfeedError {
    const message = `the ${this.server} is unavailable: ${cause}`;
    return new ControlfeedError(UNAVAILABLE[this.server], message);
  }

  private holdUp(fromMs: number, mostMs: number): number {
    const untilMs = fromMs + this.network.random.between(1, mostMs);
    this.network.clearAtMs = Math.max(this.network.clearAtMs, untilMs);
    return untilMs;
  }

  private suffers(kind: Impairment['kind'], probability = 1): boolean {
    const { impairments, random, timeline } = this.network;
    for (const { server, client = this.client, kind: imposed } of impairments) {
      if (imposed !== kind || server !== this.server || client !== this.client) continue;
      if (!random.chance(probability)) return false;
      timeline.note(`${server} ${kind}`, client.name);
      return true;
    }
    return false;
  }
}
