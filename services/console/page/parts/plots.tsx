import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import uPlot from 'uplot';
import type { Trend } from '../../trends.js';
import { duration } from '../../words.js';

const HEIGHT = 96;
const MIN_SPAN_SECONDS = 120;

const NO_TREND: Trend = { seconds: [], lagSeconds: [], changesPerSecond: [], readyReplicas: [] };

export function Plots({ trend = NO_TREND }: { trend?: Trend }): VNode {
  const { seconds } = trend;
  return (
    <div class="plots">
      <Plot title="Lag to the stream" unit=" s" seconds={seconds} values={trend.lagSeconds} />
      <Plot title="Changes a second" seconds={seconds} values={trend.changesPerSecond} />
      <Plot title="Ready replicas" seconds={seconds} values={trend.readyReplicas} />
    </div>
  );
}

interface PlotProps {
  readonly title: string;
  readonly unit?: string;
  readonly seconds: number[];
  readonly values: (number | null)[];
}

function Plot({ title, unit = '', seconds, values }: PlotProps): VNode {
  const place = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  useLayoutEffect(() => {
    const element = place.current;
    if (element === null) return undefined;
    const made = (plot.current = new uPlot(optionsFor(element), [[], []], element));
    const resizing = new ResizeObserver(() =>
      made.setSize({ width: element.clientWidth, height: HEIGHT }),
    );
    resizing.observe(element);
    const theme = matchMedia('(prefers-color-scheme: dark)');
    theme.onchange = () => made.redraw();
    return () => {
      theme.onchange = null;
      resizing.disconnect();
      made.destroy();
    };
  }, []);
  const now = seconds.at(-1) ?? 0;
  useEffect(() => plot.current?.setData([seconds.map((time) => time - now), values]), [values]);

  const figure = (value: number | null = null): string =>
    value === null ? 'unknown' : value.toLocaleString('en-US', { maximumFractionDigits: 1 }) + unit;
  const known = values.filter((value) => value !== null);
  const range =
    known.length === 0
      ? 'nothing yet'
      : `from ${figure(Math.min(...known))} to ${figure(Math.max(...known))}`;
  return (
    <figure>
      <figcaption>
        {title} <b>{figure(values.at(-1))}</b>
      </figcaption>
      <div
        ref={place}
        role="img"
        aria-label={`${title} over the last ${duration(now - (seconds[0] ?? now))}: ${range}`}
      />
    </figure>
  );
}

/** Colours are read from the style sheet at each drawing, so that they follow a change of theme. */
function optionsFor(element: HTMLElement): uPlot.Options {
  const style = getComputedStyle(element);
  const axis: uPlot.Axis = {
    stroke: () => style.color,
    grid: { stroke: () => style.borderTopColor, width: 1 },
    ticks: { show: false },
    font: '11px system-ui',
  };
  return {
    width: element.clientWidth,
    height: HEIGHT,
    padding: [8, 14, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: {
      x: { time: false, range: (_, least) => [Math.min(-MIN_SPAN_SECONDS, least), 0] },
      y: { range: (_, __, most) => [0, Math.max(1, most) * 1.1] },
    },
    axes: [
      {
        ...axis,
        size: 20,
        incrs: [60, 120, 300],
        values: (_, ticks) => ticks.map((tick) => (tick === 0 ? 'now' : `${tick / 60} min`)),
      },
      {
        ...axis,
        size: 40,
        space: 24,
        incrs: [1, 10, 100, 1e3, 1e4, 1e5].flatMap((step) => [step, 2 * step, 5 * step]),
        values: (_, ticks) =>
          ticks.map((tick) => tick.toLocaleString('en-US', { notation: 'compact' })),
      },
    ],
    series: [{}, { stroke: () => style.outlineColor, width: 2, points: { show: false } }],
  };
}
