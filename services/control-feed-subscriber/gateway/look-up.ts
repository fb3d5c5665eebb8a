import { slipsFrom, type JsonObject } from '../../../shared/base/index.js';
import type { LookUp } from '../../../shared/sources/index.js';
import type { Replica } from '../index.js';

const ALPHABET = Array.from('./- ^$ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789');
const MAX_NEAR = 5;

/**
 * Whether a ticker or an account exists, by the last that the gateway knew. It looks each slip up, since a walk
 * through millions of keys would hold up orders.
 */
export function lookUp<R extends JsonObject>(replica: Replica<R>, name: string): LookUp {
  const { table, position } = replica.unchecked;
  if (position === undefined) return { name, near: [] };
  if (table.has(name)) return { name, isKnown: true, near: [] };
  const bare = (text: string): string => text.replace(/[^\p{L}\p{N}]/gu, '');
  const differsInMarks = (other: string): number => Number(bare(other) === bare(name));
  const near = slipsFrom(name, ALPHABET)
    .filter((slip) => table.has(slip))
    .sort((a, b) => differsInMarks(b) - differsInMarks(a));
  return { name, isKnown: false, near: near.slice(0, MAX_NEAR) };
}
