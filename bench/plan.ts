export const FULL = {
  rounds: 3,
  drainRows: 200_000,
  /** The peers' rates are steady, and at those rates 200,000 rows would take minutes. */
  peerRows: 20_000,
  records: 1_000_000,
  bootstraps: 20,
  warmUpSeconds: 4,
  /** At 200 writes a second, this is how long Node goes on compiling the code that they run. */
  settleSeconds: 30,
  loadSeconds: 10,
  replicas: 100,
};
export type Plan = typeof FULL;

export const QUICK: Plan = {
  rounds: 1,
  drainRows: 50_000,
  peerRows: 3000,
  records: 100_000,
  bootstraps: 2,
  warmUpSeconds: 3,
  settleSeconds: 10,
  loadSeconds: 5,
  replicas: 100,
};
