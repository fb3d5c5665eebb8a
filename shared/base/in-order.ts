/** Giving work to a queue without waiting for the work ahead of it, with the order checked by the compiler. */

/**
 * Work that has its place in a queue already, so whatever is given later runs after it. An `async` function
 * cannot return one, and so no `await` can slip in between two pieces of work and swap them.
 */
export interface Queued<T> extends Promise<T> {
  readonly isQueued: true;
}

/** Only the queue itself may vouch for this. */
export function queued<T>(work: Promise<T>): Queued<T> {
  return Object.assign(work, { isQueued: true } as const);
}

export function mapQueued<T, U>(work: Queued<T>, read: (answer: T) => U): Queued<U> {
  return queued(work.then(read));
}

type Answers<Work> = { -readonly [At in keyof Work]: Awaited<Work[At]> };

/** As `Promise.all`, but it leaves nothing running, and a failure is that of the first in the list to fail. */
export function inOrder<const Work extends readonly Queued<unknown>[]>(
  work: Work,
): Queued<Answers<Work>> {
  return queued(finish(work));
}

/** The same for work that may take its place later, and so can only come last. */
export async function behind<T>(ahead: Queued<unknown>, last: Promise<T>): Promise<T> {
  return (await finish([ahead, last]))[1];
}

async function finish<const Work extends readonly Promise<unknown>[]>(
  work: Work,
): Promise<Answers<Work>> {
  await Promise.allSettled(work);
  for (const one of work) await one;
  return Promise.all(work);
}
