import type { Clock } from '../../../shared/base/clock.js';
import type { Log } from '../../../shared/runtime/log.js';
import type { Random } from './random.js';
import type { Timeline } from './timeline.js';

/** One life of a program. All that wakes its code goes through `run`, so it can be paused and killed. */
export class Process implements Clock {
  isAlive = true;
  readonly log: Log;
  private readonly clockOffsetMs: number;
  private held: (() => void)[] | undefined;

  constructor(
    readonly name: string,
    readonly timeline: Timeline,
    readonly dice: Random,
  ) {
    // No two clocks agree, so code that compared them would be found out.
    this.clockOffsetMs = dice.between(0, 1_000_000);
    const write = ({ error, ...fields }: { error?: unknown }, message: string) => {
      const cause = error instanceof Error ? error.message : JSON.stringify(fields);
      timeline.note('log', `${name}: ${message} (${cause})`);
    };
    this.log = { debug: write, info: write, warn: write, error: write, child: () => this.log };
  }

  nowMs(): number {
    return this.timeline.nowMs + this.clockOffsetMs;
  }

  random(): number {
    return this.dice.fraction();
  }

  after(delayMs: number, callback: () => void): () => void {
    // A timer that came due during a pause can still be cancelled by what runs before it.
    let wanted = true;
    const fire = () => {
      if (wanted) callback();
    };
    const cancel = this.timeline.after(delayMs, () => this.run(fire));
    return () => {
      wanted = false;
      cancel();
    };
  }

  get isRunning(): boolean {
    return this.isAlive && this.held === undefined;
  }

  run(action: () => void): void {
    if (!this.isAlive) return;
    if (this.held === undefined) action();
    else this.held.push(action);
  }

  /** Its clock runs on. */
  pause(): void {
    this.held ??= [];
  }

  resume(): void {
    const { held = [] } = this;
    this.held = undefined;
    for (const action of held) this.timeline.after(0, () => this.run(action));
  }

  /** Nothing is tidied up, and no one is told. */
  kill(): void {
    this.isAlive = false;
  }
}
