import type { JsonObject } from '../../../shared/base/index.js';

/** A value that an index finds records by. */
export type Term = string | number | boolean | bigint;
/** What a record is found by, in each index. */
export type Terms = readonly (Term | readonly Term[] | undefined)[];

/** What a replica holds for a key that is present or withheld. */
export interface Held<R> {
  /** The source version of the key's newest entry. */
  readonly version: number;
  /** Absent if the key is withheld. */
  readonly record: R | undefined;
  /** What this subscriber refused, and why, if it was not the source that withheld the key. */
  readonly refused?: { readonly record: JsonObject; readonly reason: string };
  /** Kept, since an index's function may give something else when it is asked again. */
  readonly terms?: Terms;
}

export function isWithheld(held: Held<unknown> | undefined): boolean {
  return held !== undefined && held.record === undefined;
}
