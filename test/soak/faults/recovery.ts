import { call } from '../call.js';
import { now, SOURCES, type Source, type Write } from '../history.js';
import { pause } from '../pause.js';
import type { Addresses, Copy } from '../system/system.js';

const POLL_INTERVAL_MS = 50;
const POLL_TIMEOUT_MS = 1000;
const PATIENCE_MS = 60_000;

interface Goal {
  /** A source's head is taken once this holds. */
  isWritten: (source: Source) => boolean;
  mustStream: boolean;
}

export interface Outcome {
  reached: boolean;
  /** What was waited for last, or is still missing. */
  slowest: string;
}

/** Waits for the replicas to be current, by asking as a client would. */
export class Recovery {
  constructor(
    private readonly hosts: Addresses['hosts'],
    private readonly signal: AbortSignal,
  ) {}

  /** Until every replica is ready, at a head that covers a write sent and acknowledged since then. */
  since(sinceMs: number, writes: readonly Write[]) {
    const isNew = ({ outcome, startMs }: Write) => outcome === 'acknowledged' && startMs > sinceMs;
    const isWritten = (source: Source) => writes.some((w) => w.source === source && isNew(w));
    return this.until({ isWritten, mustStream: false });
  }

  /** Until every replica is ready, at the head, and fed by the stream and not by the fallback. */
  settled() {
    return this.until({ isWritten: () => true, mustStream: true });
  }

  private async until({ isWritten, mustStream }: Goal): Promise<Outcome> {
    const deadlineMs = now() + PATIENCE_MS;
    const heads = new Map<Source, number>();

    const missingOf = async (source: Source) => {
      if (heads.has(source)) return [];
      if (!isWritten(source)) return [`a write to ${source}`];
      const head = await this.head(source);
      if (head === undefined) return [`the head of ${source}`];
      heads.set(source, head);
      return [];
    };
    const missingAt = async ({ name, url }: Copy) => {
      const { body } = await call('GET', `${url}/replica`, { timeoutMs: POLL_TIMEOUT_MS });
      if (body?.sources === undefined) return [name];
      return SOURCES.filter((source) => {
        const { ready, watermark, streaming } = body.sources[source];
        return !ready || watermark < heads.get(source)! || (mustStream && !streaming);
      }).map((source) => `${source} at ${name}`);
    };

    let slowest = 'nothing';
    while (now() < deadlineMs && !this.signal.aborted) {
      let missing = (await Promise.all(SOURCES.map(missingOf))).flat();
      if (missing.length === 0)
        missing = (await Promise.all(this.hosts.risk.map(missingAt))).flat();
      if (missing.length === 0) return { reached: true, slowest };
      slowest = missing.join(', ');
      await pause(POLL_INTERVAL_MS, this.signal);
    }
    return { reached: false, slowest };
  }

  /** From the first copy to answer, so that the measurement does not wait for a slow one. */
  private head(source: Source): Promise<number | undefined> {
    const answers = this.hosts[source].map(async ({ url }) => {
      const options = { timeoutMs: POLL_TIMEOUT_MS };
      const { status, body } = await call('GET', `${url}/feeds/${source}/head`, options);
      if (status !== 200) throw new Error('no head');
      return body.version;
    });
    return Promise.any(answers).catch(() => undefined);
  }
}
