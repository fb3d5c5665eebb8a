/** As `Promise.all`, but it leaves nothing running, and a failure is that of the first in the list to fail. */
export async function together<const Work extends readonly Promise<unknown>[]>(
  work: Work,
): Promise<{ -readonly [At in keyof Work]: Awaited<Work[At]> }> {
  await Promise.allSettled(work);
  for (const one of work) await one;
  return Promise.all(work);
}
