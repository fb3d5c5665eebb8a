/** One picture for every page that is open, so that the sources are asked as often for a hundred as for one. */
import { setTimeout as delay } from 'node:timers/promises';
import type { Clock } from '../../shared/base/index.js';
import type { Headers, SourceView, Survey, Surveyor } from './survey.js';
import { Trends } from './trends.js';

const REFRESH_AFTER_MS = 900;
/** One slow service does not hold up the news of the others. */
const PATIENCE_MS = 800;
const LATE_AFTER_MS = 3000;

export interface Sighting extends Survey {
  /** The sources whose last answer is too old to trust, and how old it is. */
  readonly lateSeconds: ReadonlyMap<string, number>;
}

/** The last answer of one service. At most one question is under way. */
class Polled<T> {
  answeredMs = -Infinity;
  private asking: { readonly sinceMs: number; readonly answer: Promise<void> } | undefined;

  constructor(
    public value: T,
    private readonly ask: () => Promise<T>,
    private readonly clock: Clock,
  ) {}

  get lateSeconds(): number | undefined {
    if (this.asking === undefined) return undefined;
    const isFirst = this.answeredMs === -Infinity;
    const ageMs = this.clock.nowMs() - (isFirst ? this.asking.sinceMs : this.answeredMs);
    return isFirst || ageMs > LATE_AFTER_MS ? ageMs / 1000 : undefined;
  }

  async refresh(): Promise<void> {
    const nowMs = this.clock.nowMs();
    if (nowMs - this.answeredMs < REFRESH_AFTER_MS) return;
    this.asking ??= {
      sinceMs: nowMs,
      answer: this.ask().then((value) => {
        [this.value, this.answeredMs, this.asking] = [value, this.clock.nowMs(), undefined];
      }),
    };
    const { sinceMs, answer } = this.asking;
    await Promise.race([
      answer,
      delay(Math.max(0, sinceMs + PATIENCE_MS - nowMs), undefined, { ref: false }),
    ]);
  }
}

export class Watch {
  readonly trends = new Trends();
  private readonly sources: Map<string, Polled<SourceView | undefined>>;
  private readonly gateway: Polled<Survey['gateway']>;

  constructor(surveyor: Surveyor, headers: Headers, clock: Clock) {
    const poll = <T>(ask: () => Promise<T>): Polled<T | undefined> =>
      new Polled(undefined, ask, clock);
    this.sources = new Map(
      surveyor.names.map((name) => [name, poll(() => surveyor.askSource(name, headers))]),
    );
    this.gateway = poll(() => surveyor.askGateway(headers));
  }

  /** A source that has not answered yet is left out, and is late. */
  async look(): Promise<Sighting> {
    await Promise.all([this.gateway, ...this.sources.values()].map((one) => one.refresh()));
    const lateSeconds = new Map<string, number>();
    for (const [name, one] of this.sources)
      if (one.lateSeconds !== undefined) lateSeconds.set(name, one.lateSeconds);
    const polled = [...this.sources.values()];
    this.trends.note(
      polled.flatMap(({ value, answeredMs, lateSeconds }) =>
        value !== undefined && 'head' in value && lateSeconds === undefined
          ? [{ status: value, answeredMs }]
          : [],
      ),
    );
    return {
      sources: polled.flatMap(({ value }) => value ?? []),
      gateway: this.gateway.value,
      lateSeconds,
    };
  }
}
