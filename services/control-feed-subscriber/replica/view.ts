/** A subscriber's own functions over records: which to keep, and what to find them by. */
import { accept, messageOf, quote, refuse, type Parsed } from '../../../shared/base/index.js';
import type { Term, Terms } from './held.js';

export interface View<R> {
  where?(record: R): unknown;
  readonly indexes?: readonly Index<R>[];
  /** It reads every record again and again, so packing them would cost more than it saves. */
  readonly readsAll?: boolean;
}

export interface Index<R> {
  readonly name: string;
  of(record: R): unknown;
}

export function isKept<R>(view: View<R>, record: R): Parsed<boolean> {
  if (view.where === undefined) return accept(true);
  const verdict = called('where', () => view.where?.(record));
  return verdict.ok ? accept(Boolean(verdict.value)) : verdict;
}

export function termsOf<R>(indexes: readonly Index<R>[], record: R): Parsed<Terms> {
  const terms: Terms[number][] = [];
  for (const index of indexes) {
    const who = `the index ${index.name}`;
    const given = called(who, () => index.of(record));
    if (!given.ok) return given;
    const { value } = given;
    const all = [value].flat().filter((one) => one !== undefined && one !== null);
    if (!all.every(isTerm))
      return refuse(`${who} must give text, a number or a boolean, or a list of those`);
    terms.push(all.length > 1 ? all : all[0]);
  }
  return accept(terms);
}

export function isTerm(value: unknown): value is Term {
  return ['string', 'number', 'boolean', 'bigint'].includes(typeof value);
}

function called(who: string, call: () => unknown): Parsed<unknown> {
  try {
    const value = call();
    if (!(value instanceof Promise)) return accept(value);
    // Unhandled, its rejection would end the process.
    value.catch(() => undefined);
    return refuse(`${who} must not be async`);
  } catch (error) {
    return refuse(`${who} threw ${quote(messageOf(error))}`);
  }
}
