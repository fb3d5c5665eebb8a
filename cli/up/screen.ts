/** During an outage a service repeats itself at every retry. The log files keep each one. */
const REPEAT_AFTER_MS = 30_000;
const MAX_REMEMBERED_WARNINGS = 200;

/** What the user sees: progress on standard output, and trouble on standard error. */
export class Screen {
  readonly #shownAt = new Map<string, number>();

  constructor() {
    // After a hang-up or a closed pipe, writes fail, and there are still processes to stop.
    for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
  }

  say(text: string): void {
    process.stdout.write(`${text}\n`);
  }

  warn(text: string): void {
    process.stderr.write(`${text}\n`);
  }

  warnUnlessRepeated(text: string): void {
    const now = performance.now();
    if (now - (this.#shownAt.get(text) ?? -Infinity) < REPEAT_AFTER_MS) return;
    if (this.#shownAt.size >= MAX_REMEMBERED_WARNINGS) this.#shownAt.clear();
    this.#shownAt.set(text, now);
    this.warn(text);
  }
}
