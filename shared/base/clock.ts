export interface Clock {
  /** Monotonic, from any starting point. */
  nowMs(): number;
  /** Calls back once after the delay. Returns a function that cancels the call. */
  after(delayMs: number, callback: () => void): () => void;
  /** From 0 up to 1. */
  random(): number;
}

export const systemClock: Clock = {
  nowMs: () => performance.now(),
  after(delayMs, callback) {
    const timer = setTimeout(callback, Math.ceil(delayMs));
    return () => clearTimeout(timer);
  },
  random: () => Math.random(),
};

/** Resolves after the delay, or as soon as one of the signals aborts. */
export async function sleep(
  clock: Clock,
  delayMs: number,
  ...signals: AbortSignal[]
): Promise<void> {
  await new Wakeup(clock).wait(delayMs, ...signals);
}

/** An interruptible sleep for one loop. A wake-up that comes while the loop works is remembered. */
export class Wakeup {
  private woken = false;
  private interrupt: (() => void) | undefined;

  constructor(private readonly clock: Clock) {}

  wake(): void {
    this.woken = true;
    this.interrupt?.();
  }

  /** Says whether it was woken, as opposed to running out of time or being aborted. */
  async wait(timeoutMs: number, ...signals: AbortSignal[]): Promise<boolean> {
    if (!this.woken && !signals.some((signal) => signal.aborted)) {
      await new Promise<void>((resolve) => {
        const finish = (): void => {
          cancel();
          for (const signal of signals) signal.removeEventListener('abort', finish);
          this.interrupt = undefined;
          resolve();
        };
        const cancel = this.clock.after(timeoutMs, finish);
        for (const signal of signals) signal.addEventListener('abort', finish);
        this.interrupt = finish;
      });
    }
    const { woken } = this;
    this.woken = false;
    return woken;
  }
}

/** Rejects with `onTimeout()` if the work has not settled in time. Stopping the work is its duty. */
export function withDeadline<T>(
  work: Promise<T>,
  timeoutMs: number,
  onTimeout: () => Error,
): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const deadline = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(onTimeout()), timeoutMs);
  });
  return Promise.race([work, deadline]).finally(() => clearTimeout(timer));
}
