import { isDeepStrictEqual } from 'node:util';
import type { Admission, Lookup, Read, Source } from '../history.js';
import type { Limit, Truth } from './truth.js';
import type { Rule } from './violation.js';

type Truths = Record<Source, Truth>;

/** What an answer says about some keys of one source: a test of the version that the replica was at. */
type Claim = [source: Source, keys: string[], holdsAt: (version: number) => boolean];

/** The rule that a served read breaks, if any. */
export function judgeRead(read: Read, truths: Truths): Rule | undefined {
  if (read.kind === 'admit') return judgeClaims(read, claimsOf(read, truths), truths);
  const truth = truths[read.source];
  if (read.found !== undefined) return judgeRecord(read, read.found, truth);
  if (read.status !== 404) return 'wrong-answer';
  return judgeClaims(
    read,
    [[read.source, [read.key], (version) => !truth.at(version, read.key)]],
    truths,
  );
}

function judgeRecord(read: Lookup, found: NonNullable<Lookup['found']>, truth: Truth) {
  const { watermark } = found;
  const entry = truth.at(watermark, read.key);
  const epoch = truth.journal[watermark - 1]?.epoch;
  const expected = { record: entry?.record, version: entry?.version, epoch, watermark };
  if (!isDeepStrictEqual(found, expected)) return 'wrong-answer';
  const excludes = ({ lowest = 0, highest = Infinity }: Limit) =>
    watermark < lowest || watermark > highest;
  return truth.limitsOf(read, [read.key]).find(excludes)?.rule;
}

/**
 * A 404 and an admission state no watermark, so some version within the limits must bear each claim
 * out. The limits are applied one by one, and the one that leaves no such version is to blame.
 */
function judgeClaims(read: Read, claims: Claim[] | undefined, truths: Truths): Rule | undefined {
  if (claims === undefined) return 'wrong-answer';
  for (const [source, keys, holdsAt] of claims) {
    const truth = truths[source];
    const limits: Limit[] = [
      { rule: 'wrong-answer' },
      { rule: 'backwards', highest: truth.nextWatermark(read) },
      ...truth.limitsOf(read, keys),
    ];
    const isPossible = (within: Limit[]) => {
      const lowest = Math.max(...within.map((limit) => limit.lowest ?? 0));
      const highest = Math.min(...within.map((limit) => limit.highest ?? truth.journal.length));
      for (let version = lowest; version <= highest; version++) if (holdsAt(version)) return true;
      return false;
    };
    if (!isPossible(limits))
      return limits.find((_, at) => !isPossible(limits.slice(0, at + 1)))!.rule;
  }
  return undefined;
}

/** Nothing is ever withheld here, so no other decision can be right. */
function claimsOf(admission: Admission, truths: Truths): Claim[] | undefined {
  const { accountId, ticker, decision, status } = admission;
  if (status !== (decision === 'ACCEPTED' ? 200 : 422)) return undefined;
  const hasAccount = (version: number) => !!truths.account.at(version, String(accountId));
  const hasSecurity = (version: number) => !!truths.security.at(version, ticker);
  const restricted = (key: string) => (version: number) => {
    const control = truths.risk.at(version, key)?.record;
    return control !== undefined && (!control.enabled || control.halted === true);
  };
  const [id, ofAccount, ofSecurity] = [
    String(accountId),
    `account:${accountId}`,
    `security:${ticker}`,
  ];
  const [isDisabled, isHalted] = [restricted(ofAccount), restricted(ofSecurity)];

  switch (decision) {
    case 'ACCEPTED':
      return [
        ['account', [id], hasAccount],
        ['security', [ticker], hasSecurity],
        ['risk', [ofAccount, ofSecurity], (version) => !isDisabled(version) && !isHalted(version)],
      ];
    case 'UNKNOWN_ACCOUNT':
      return [['account', [id], (version) => !hasAccount(version)]];
    case 'UNKNOWN_SECURITY':
      return [['security', [ticker], (version) => !hasSecurity(version)]];
    case 'ACCOUNT_DISABLED':
      return [['risk', [ofAccount], isDisabled]];
    case 'SECURITY_DISABLED':
      return [['risk', [ofSecurity], isHalted]];
    default:
      return undefined;
  }
}
