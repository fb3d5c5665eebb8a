import { cpus, totalmem } from 'node:os';
import { Option, program } from 'commander';
import { atomic } from './measures/atomic.js';
import { drain } from './measures/drain.js';
import { history } from './measures/history.js';
import { idle, many } from './measures/idle.js';
import { latency } from './measures/latency.js';
import { size } from './measures/size.js';
import { tenMillion } from './measures/ten-million.js';
import { trigger } from './measures/trigger.js';
import { writes } from './measures/writes.js';
import { FULL, QUICK } from './plan.js';
import type { Row } from './rig/figures.js';
import { Rig } from './rig/rig.js';

const MEASURES = {
  drain,
  latency,
  atomic,
  writes,
  trigger,
  idle,
  many,
  size,
  'ten-million': tenMillion,
  history,
};
type Name = keyof typeof MEASURES;

const { json, quick, only } = program
  .name('npm run bench --')
  .option('--json', 'print one array of rows, and nothing else, on standard output')
  .option('--quick', 'one round, at smaller sizes')
  .addOption(new Option('--only <measures...>').choices(Object.keys(MEASURES)))
  .parse()
  .opts<{ json?: boolean; quick?: boolean; only?: Name[] }>();

function lineOf({ name, unit, ours, peer, ratio, target, met }: Row) {
  const figure = (value: number | null) =>
    value?.toLocaleString('en-US', { maximumSignificantDigits: 3 }) ?? '';
  const verdict = met === null ? '' : `${target} ${met ? 'met' : 'MISSED'}`;
  const figures = [ours, peer, ratio].map((value) => figure(value).padStart(9)).join(' ');
  return `${`${name} (${unit})`.padEnd(84)} ${figures}  ${verdict}`.trimEnd();
}

const print = json ? console.error : console.log;
const machine = `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
print(
  `${machine}, Node ${process.versions.node}`.padEnd(84),
  '     ours      peer     ratio  target',
);

// A prune rests for most of its time, so no size of it is quick.
const NEVER_QUICK: Name[] = ['history', 'ten-million'];
const usual = (Object.keys(MEASURES) as Name[]).filter(
  (name) => !quick || !NEVER_QUICK.includes(name),
);
const rig = new Rig();
const rows: Row[] = [];
await rig.scope(async () => {
  await rig.start();
  for (const name of only ?? usual) {
    const measured = await rig.scope(() => MEASURES[name](rig, quick ? QUICK : FULL));
    for (const row of measured) print(lineOf(row));
    rows.push(...measured);
  }
});
if (json) console.log(JSON.stringify(rows));
