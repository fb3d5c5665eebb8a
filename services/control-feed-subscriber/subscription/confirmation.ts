/** What an answer to a probe proves of a replica that has reached its head. */
import type { ProbeAnswer } from '../../../shared/feed/index.js';

const MAX_OPEN_PROBES = 256;

/** A probe, by its number and the moment that it was sent. */
export interface SentProbe {
  readonly id: number;
  readonly sentMs: number;
}

export interface Confirmation {
  /** The replica holds all that was committed before this probe was sent. */
  readonly whole?: SentProbe;
  /** The same of a later probe, but for changes to these keys. */
  readonly partial?: { readonly probe: SentProbe; readonly keys: readonly string[] };
}

/** A probe that found outbox rows up to `lastId`. It is settled by an answer that finds them gone. */
export interface OpenProbe {
  readonly probe: SentProbe;
  readonly lastId: number;
  readonly headVersion: number;
}

/** `open` is in the order of sending, and so is what is left of it. */
export function settle(
  open: readonly OpenProbe[],
  { pending, version }: ProbeAnswer,
  probe: SentProbe,
): { proves: Confirmation; open: readonly OpenProbe[] } {
  if (pending === undefined) return { proves: { whole: probe }, open: [] };
  // Rows also go when a restore takes them, and then the head goes back.
  const valid = open.filter(({ headVersion }) => headVersion <= version);
  const settled = valid.findLastIndex(({ lastId }) => lastId < pending.firstId);
  const partial = pending.keys && { probe, keys: pending.keys };
  // Of probes that wait for the same rows, only the last matters.
  const left = valid.slice(settled + 1).filter(({ lastId }) => lastId < pending.lastId);
  return {
    proves: { whole: valid[settled]?.probe, partial },
    open: [
      ...left.slice(1 - MAX_OPEN_PROBES),
      { probe, lastId: pending.lastId, headVersion: version },
    ],
  };
}

/** What the two prove together. If the later adds nothing, it is the earlier itself. */
export function combine(
  earlier: Confirmation | undefined,
  later: Confirmation,
): Confirmation | undefined {
  if (later.whole === undefined && later.partial === undefined) return earlier;
  const whole = later.whole ?? earlier?.whole;
  const partial = later.partial ?? earlier?.partial;
  return partial !== undefined && partial.probe.id > (whole?.id ?? 0)
    ? { whole, partial }
    : { whole };
}
