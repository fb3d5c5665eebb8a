const FIRST_DELAY_MS = 100;
/** Low, because this is how long a part can go on waiting after its fault has ended. */
const MAX_DELAY_MS = 2000;

/** The wait after `failures` failures in a row. Half of it is jitter, from `random` in [0, 1). */
export function backoffMs(failures: number, random: number): number {
  const ceiling = Math.min(MAX_DELAY_MS, FIRST_DELAY_MS * 2 ** (failures - 1));
  return (ceiling * (1 + random)) / 2;
}
