/** Whether a record costs more in a source of ten million than in one of a million. */
import { freemem } from 'node:os';
import type { Plan } from '../plan.js';
import { inTurns, median, row, secondsOf } from '../rig/figures.js';
import { bumpEpoch, download, sourceOf, type Source } from '../rig/large-source.js';
import type { Rig } from '../rig/rig.js';

const ROWS_A_COMMIT = 100_000;
/** For all processes together, servers included. The page cache does not count. */
const MAX_BYTES = 4e9;
const LOOK_INTERVAL_MS = 100;

export async function tenMillion(rig: Rig, plan: Plan) {
  const before = freemem();
  if (before < 1.5 * MAX_BYTES) throw new Error(`it needs ${1.5 * MAX_BYTES} bytes of free memory`);
  let peak = 0;
  const overrun = new Promise<never>((_, reject) => {
    const watch = setInterval(() => {
      peak = Math.max(peak, before - freemem());
      if (peak > MAX_BYTES) reject(new Error(`the run took more than ${MAX_BYTES} bytes`));
    }, LOOK_INTERVAL_MS);
    rig.defer(async () => clearInterval(watch));
  });
  const rows = await Promise.race([measure(rig, plan), overrun]);
  return [...rows, row('most memory taken by the ten-million run', 'MB', peak / 1e6, null, null)];
}

async function measure(rig: Rig, { rounds, records }: Plan) {
  const small = await sourceOf(rig, records, ROWS_A_COMMIT);
  const large = await sourceOf(rig, 10 * records, ROWS_A_COMMIT);
  const costsOf = (source: Source) => async () => {
    await bumpEpoch(source);
    const buildSeconds = await secondsOf(() => download(source));
    const { rate, checkedRate, megabytes } = await rig.scope(async () =>
      (await rig.probe('loader', source.env)).call('replica', source.records),
    );
    return {
      build: (1e6 * buildSeconds) / source.records,
      bootstrap: 1e6 / rate,
      checked: 1e6 / checkedRate,
      memory: (1e6 * megabytes) / source.records,
    };
  };
  const costs = await inTurns(rounds, { small: costsOf(small), large: costsOf(large) });
  const growth = (what: string, unit: string, cost: keyof (typeof costs.small)[number]) =>
    row(
      `${what} at ${large.records.toLocaleString('en-US')} records, beside a tenth of them`,
      unit,
      median(costs.large.map((one) => one[cost])),
      median(costs.small.map((one) => one[cost])),
      '<= 1.3',
    );
  return [
    growth('building a snapshot', 'µs/record', 'build'),
    growth('bootstrap', 'µs/record', 'bootstrap'),
    growth('bootstrap until all is checked', 'µs/record', 'checked'),
    growth('replica memory', 'bytes/record', 'memory'),
  ];
}
