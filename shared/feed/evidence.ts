import { GENESIS, sha256, type Position } from './chain.js';
import { invariant } from './error.js';
import { canonicalJson } from './json.js';

/** A source's history was replaced, or an operator said so. */
export interface EpochEvidence {
  readonly kind: 'epoch';
  readonly actor: string;
  readonly reason: string;
  /** The head before, and the `epoch` entry. */
  readonly from: Position;
  readonly to: Position;
  /** The newest entry that is known to have been published and that the journal lacks. */
  readonly lost?: Position;
}

export type Evidence = EpochEvidence;

/** One link of a source's second chain. `content` is canonical JSON, and holds the number and time. */
export interface SealedEvidence {
  readonly number: number;
  readonly content: string;
  readonly hash: string;
}

export function sealEvidence(
  previous: Pick<SealedEvidence, 'number' | 'hash'> | undefined,
  evidence: Evidence,
  time: Date,
): SealedEvidence {
  const number = (previous?.number ?? 0) + 1;
  const content = canonicalJson({ ...evidence, number, time: time.toISOString() });
  invariant(content.ok, 'evidence is JSON');
  const hash = sha256(`${previous?.hash ?? GENESIS.hash}\n${content.value}`);
  return { number, content: content.value, hash };
}
