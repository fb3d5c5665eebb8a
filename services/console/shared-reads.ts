import type { Clock } from '../../shared/base/index.js';

const FRESH_FOR_MS = 1500;
/** However many pages are open, and whatever each of them shows. */
const MAX_REFRESHES_PER_SECOND = 4;
const FORGET_AFTER_MS = 5000;
const MAX_KEPT = 500;

interface Kept {
  readonly answer: Promise<unknown>;
  /** Absent while it is awaited. */
  answeredMs?: number;
  wantedMs: number;
}

/** Pages that ask the same share an answer. The more they ask that differs, the longer each answer must do. */
export class SharedReads {
  private readonly kept = new Map<string, Kept>();

  constructor(private readonly clock: Clock) {}

  read(question: string, ask: () => Promise<unknown>): Promise<unknown> {
    const { kept, clock } = this;
    const nowMs = clock.nowMs();
    for (const [name, { wantedMs }] of kept)
      if (nowMs - wantedMs > FORGET_AFTER_MS || kept.size > MAX_KEPT) kept.delete(name);

    const known = kept.get(question);
    const freshForMs = Math.max(FRESH_FOR_MS, (1000 * kept.size) / MAX_REFRESHES_PER_SECOND);
    if (known !== undefined && nowMs - (known.answeredMs ?? nowMs) < freshForMs) {
      known.wantedMs = nowMs;
      return known.answer;
    }
    const next: Kept = {
      wantedMs: nowMs,
      answer: ask().finally(() => (next.answeredMs = clock.nowMs())),
    };
    kept.set(question, next);
    return next.answer;
  }

  /** After an action, whose effect the next read must show. */
  forget(): void {
    this.kept.clear();
  }
}
