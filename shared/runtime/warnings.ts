import type { Clock } from '../base/index.js';
import type { Log } from './log.js';

const REPEAT_AFTER_MS = 10_000;

/** Logs each kind of warning at most every few seconds, so that a retry loop cannot flood the log. */
export class Warnings {
  private readonly lastMs = new Map<string, number>();

  constructor(
    private readonly log: Log,
    private readonly clock: Clock,
  ) {}

  /** `message` names the kind, so it must come from a fixed set. */
  warn(fields: object, message: string): void {
    const nowMs = this.clock.nowMs();
    if (nowMs - (this.lastMs.get(message) ?? -Infinity) < REPEAT_AFTER_MS) return;
    this.lastMs.set(message, nowMs);
    this.log.warn(fields, message);
  }
}
