/** How many intervals' worth of files may be written at once after a quiet time. */
const BURST_INTERVALS = 30;

export interface FileBudgetOptions {
  readonly commitIntervalMs: number;
  readonly filesPerInterval: number;
  /** The longest that the budget may add to the interval. */
  readonly maxDelayMs: number;
}

/**
 * Every file is kept for the whole retention, and under load each commit rewrites every bucket. So a writer that
 * keeps writing more files than its budget commits less often, and each commit takes in more changes.
 */
export class FileBudget {
  /** When the files so far will have been paid for. No commit is due before then. */
  paidUpMs = -Infinity;

  constructor(private readonly options: FileBudgetOptions) {}

  spend(files: number, nowMs: number): void {
    const { commitIntervalMs, filesPerInterval, maxDelayMs } = this.options;
    const fromMs = Math.max(this.paidUpMs, nowMs - BURST_INTERVALS * commitIntervalMs);
    const costMs = (files * commitIntervalMs) / filesPerInterval;
    this.paidUpMs = Math.min(fromMs + costMs, nowMs + commitIntervalMs + maxDelayMs);
  }
}
