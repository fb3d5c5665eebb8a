export const WRONG_READ_RULES = [
  'wrong-answer',
  'stale',
  'unsynced',
  'against-control',
  'backwards',
  'from-the-future',
] as const;

export type Rule =
  | 'lost'
  | (typeof WRONG_READ_RULES)[number]
  | 'broken-journal'
  | 'table-differs'
  | 'duplicated'
  | 'reordered'
  | 'rolled-back'
  | 'unexplained'
  | 'slow-recovery'
  | 'incident'
  | 'vacuous';

export interface Violation {
  rule: Rule;
  /** The write, read or entry at fault, or a sentence. */
  evidence: unknown;
}
