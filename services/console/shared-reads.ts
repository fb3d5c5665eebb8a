import type { Clock } from '../../shared/base/index.js';

const FRESH_FOR_MS = 1500;
/** However many pages are open, and whatever each of them shows. */
const MAX_REFRESHES_PER_SECOND = 4;
const FORGET_AFTER_MS = 5000;
const MAX_KEPT = 500;

interface Kept {
  readonly answer: Promise<unknown>;
  readonly askedMs: number;
  /** Absent while it is awaited. */
  answeredMs?: number;
  wantedMs: number;
}

/** Pages that ask the same share an answer. The more they ask that differs, the longer each answer must do. */
export class SharedReads {
  private readonly kept = new Map<string, Kept>();

  constructor(private readonly clock: Clock) {}

  /** The age does not count the caller's own wait. One that is urgent is never left longer for the others' sake. */
  read(
    question: string,
    ask: () => Promise<unknown>,
    isUrgent = false,
  ): { answer: Promise<unknown>; ageMs: number } {
    const { kept, clock } = this;
    const nowMs = clock.nowMs();
    for (const [name, { wantedMs }] of kept)
      if (nowMs - wantedMs > FORGET_AFTER_MS || kept.size > MAX_KEPT) kept.delete(name);

    const known = kept.get(question);
    const freshForMs = Math.max(
      FRESH_FOR_MS,
      isUrgent ? 0 : (1000 * kept.size) / MAX_REFRESHES_PER_SECOND,
    );
    if (known !== undefined && nowMs - (known.answeredMs ?? nowMs) < freshForMs) {
      known.wantedMs = nowMs;
      return { answer: known.answer, ageMs: nowMs - known.askedMs };
    }
    const next: Kept = {
      askedMs: nowMs,
      wantedMs: nowMs,
      answer: ask().finally(() => (next.answeredMs = clock.nowMs())),
    };
    kept.set(question, next);
    return { answer: next.answer, ageMs: 0 };
  }

  /** After an action, whose effect the next read must show. */
  forget(): void {
    this.kept.clear();
  }
}
