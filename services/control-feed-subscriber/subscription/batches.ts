/** An immutable list that grows by a batch in constant time. `undefined` is the empty list. */
export type Batches<T> = { readonly last: readonly T[]; readonly before: Batches<T> } | undefined;

export function withBatch<T>(batches: Batches<T>, batch: readonly T[]): Batches<T> {
  return batch.length === 0 ? batches : { last: batch, before: batches };
}

export function itemsOf<T>(batches: Batches<T>): T[] {
  const newestFirst: (readonly T[])[] = [];
  for (let rest = batches; rest !== undefined; rest = rest.before) newestFirst.push(rest.last);
  return newestFirst.reverse().flat();
}
