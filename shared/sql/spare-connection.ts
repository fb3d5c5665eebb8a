import pLimit, { type LimitFunction } from 'p-limit';

const turns = new WeakMap<URL, LimitFunction>();

/**
 * For brief work on a connection that is in no pool. The pools that were made from one URL object spend one on
 * all of it, and a database that hangs holds up no other's.
 */
export function onSpareConnection<T>(url: URL, work: () => Promise<T>): Promise<T> {
  const inTurn = turns.get(url) ?? pLimit(1);
  turns.set(url, inTurn);
  return inTurn(work);
}
