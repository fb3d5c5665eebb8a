import { sleep, type Clock } from '../../shared/base/index.js';
import type { Observation } from '../../shared/evidence/index.js';
import { GENESIS, type Position } from '../../shared/feed/index.js';
import type { Store } from './store.js';
import type { VerifiedJournal } from './verified-journal.js';

/** An entry's time is when it was written, so one that committed late looks old the moment it appears. */
const GRACE_MS = 3000;
const LOOK_INTERVAL_MS = 100;

export interface Frontier {
  readonly position: Position;
  readonly lagSeconds: number;
  readonly stale: Observation | undefined;
}

/** Finds how far a store has got, and whether it has been behind for longer than the bound. */
export async function readFrontier(
  store: Store,
  journal: VerifiedJournal,
  /** Stands in for a store that cannot show its position just now, such as a stream with a foreign tail. */
  lastVerified: Position | undefined,
  { clock, boundMs, signal }: { clock: Clock; boundMs: number; signal: AbortSignal },
): Promise<Frontier> {
  const head = await journal.head();
  const graceEndsMs = clock.nowMs() + GRACE_MS;
  for (;;) {
    const position = (await store.frontier()) ?? lastVerified ?? GENESIS;
    const behind = position.version < head.version;
    const lagSeconds = behind ? await journal.ageSeconds(position.version + 1) : 0;
    if (lagSeconds * 1000 <= boundMs + (store.slackMs ?? 0))
      return { position, lagSeconds, stale: undefined };

    if (clock.nowMs() >= graceEndsMs) {
      const detail = `it is at version ${position.version} of ${head.version}, ${Math.round(lagSeconds)} s behind`;
      const entry = { version: head.version, hash: head.hash };
      return { position, lagSeconds, stale: { class: 'stale-frontier', key: '', detail, entry } };
    }
    await sleep(clock, LOOK_INTERVAL_MS, signal);
    signal.throwIfAborted();
  }
}
