import { collectDefaultMetrics, Counter, Gauge, Registry } from 'prom-client';

type Labels = Readonly<Record<string, string>>;

interface Series {
  readonly labels: () => Labels;
  readonly read: () => number;
}

/**
 * Prometheus series that are read from the engine's own numbers at each scrape. A series exists from
 * the moment it is declared, and the hot paths never touch a metrics library.
 */
export class Metrics {
  private readonly registry = new Registry();
  private readonly families = new Map<string, Series[]>();

  get contentType(): string {
    return this.registry.contentType;
  }

  includeProcess(): void {
    collectDefaultMetrics({ register: this.registry });
  }

  /** A name that ends in `_total` is a counter, and any other is a gauge, whose labels' values may change. */
  declare(name: string, help: string, given: Labels | (() => Labels), read: () => number): void {
    const labels = typeof given === 'function' ? given : (): Labels => given;
    const family = this.families.get(name) ?? this.addFamily(name, help, Object.keys(labels()));
    family.push({ labels, read });
  }

  scrape(): Promise<string> {
    return this.registry.metrics();
  }

  private addFamily(name: string, help: string, labelNames: string[]): Series[] {
    const family: Series[] = [];
    const options = {
      name: `controlfeed_${name}`,
      help,
      labelNames,
      registers: [this.registry],
      collect: (): void => {
        metric.reset();
        for (const { labels, read } of family) metric.inc(labels(), read());
      },
    };
    const metric: Counter | Gauge = name.endsWith('_total')
      ? new Counter(options)
      : new Gauge(options);
    this.families.set(name, family);
    return family;
  }
}
