import {
  ageing,
  always,
  during,
  except,
  HEALTHY,
  since,
  type Curve,
  type Pod,
} from './installation.js';

export interface Scenario {
  readonly name: string;
  /** Laid over the healthy pods. */
  readonly pods: Record<string, Partial<Pod>>;
  /** Every alert that fires at any time, as `Name label=value…`. */
  readonly fires: readonly string[];
  /** Those that are firing at some minutes. Unless this says otherwise, none is at the end. */
  readonly at?: Record<number, readonly string[]>;
}

type Series = Record<string, Curve>;

/** The alerts are firing at this minute, nothing else ever does, and they have resolved by the end. */
export const firesAt = (minute: number, ...fires: string[]) => ({ fires, at: { [minute]: fires } });

export const publishers = (series: Series) => ({ refdata1: { series }, refdata2: { series } });
export const gateways = (series: Series) => ({ gateway1: { series }, gateway2: { series } });
export const everyPod = (pod: Partial<Pod>) =>
  Object.fromEntries(Object.keys(HEALTHY).map((name) => [name, pod]));

/** A pod that is created at this minute, and is listed a little before it listens. */
export const born = (minute: number) => ({
  started: always(minute),
  listed: since(minute),
  up: since(minute + 0.5),
});

export const notReady = (from: number, to: number, source = 'security'): Series => ({
  [`replica_ready ${source}`]: except(from, to),
  [`replica_staleness_seconds ${source}`]: ageing(from, to),
});

export const quarantined = (from: number, to: number): Series => ({
  ...notReady(from, to),
  'replica_quarantined security': during(from, to),
  'replica_quarantine_total security reason=gap': since(from),
  'replica_source_watermark security': during(from, to, 90, 100),
});

/** A replica with no state until its first snapshot has loaded. */
export const bootstrapping = (from: number, to: number, source = 'security'): Series => ({
  ...notReady(from, to, source),
  [`replica_streaming ${source}`]: since(to),
  [`replica_bootstraps_total ${source}`]: since(to),
  [`replica_source_watermark ${source}`]: since(to, 100),
});

/** A writer whose every try fails, while changes wait. */
export const failing = (from: number, to: number): Series => ({
  'lake_up security': except(from, to),
  'lake_failures_total security': (minute) => 10 * Math.max(0, Math.min(minute, to) - from),
  'lake_lag_seconds security': ageing(from, to),
});

/** What the publishers export while the reconciler finds the lake stale. */
export const staleLake = (from: number, to: number): Series => ({
  'reconciler_open_findings security class=stale-frontier': during(from, to),
  'frontier_lag_seconds security store=lake': ageing(from - 1, to),
});

/** A source whose figures are all 0 until it reaches its database. */
export const connecting = (until: number, source = 'security'): Series => ({
  [`source_ready ${source}`]: since(until),
  [`source_epoch ${source}`]: since(until),
  [`source_head_version ${source}`]: since(until, 100),
  [`reconciler_last_success_timestamp_seconds ${source}`]: since(
    until + 1,
    (minute) => minute * 60,
  ),
});
