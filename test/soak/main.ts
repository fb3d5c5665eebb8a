import { randomInt } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { checkHistory } from './check/check.js';
import type { Round } from './history.js';
import { describeRound, report } from './report.js';
import { run } from './run.js';

/** The history is held in memory, and saved as one string. */
const MAX_MINUTES = 120;
const EXIT = { passed: 0, failed: 1, interrupted: 130 };

function numberThat(isValid: (value: number) => boolean, expected: string) {
  return (text: string) => {
    if (text.trim() === '' || !isValid(Number(text))) throw new InvalidArgumentError(expected);
    return Number(text);
  };
}

const {
  minutes,
  seed = randomInt(2 ** 31),
  keep,
} = new Command('npm run soak --')
  .description('Runs the whole system under load and faults, and checks all that it answered')
  .option(
    '--minutes <number>',
    'how long to inject faults for',
    numberThat((n) => n > 0 && n <= MAX_MINUTES, `Expected more than 0, up to ${MAX_MINUTES}.`),
    10,
  )
  .option(
    '--seed <integer>',
    'picks the faults',
    numberThat(Number.isSafeInteger, 'Expected an integer.'),
  )
  .option('--keep', 'keep the logs and the history even if the run passes')
  .parse()
  .opts<{ minutes: number; seed?: number; keep?: true }>();

const interrupted = new AbortController();
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => interrupted.abort());
const { signal } = interrupted;

async function soak(folder: string): Promise<keyof typeof EXIT> {
  const onRound = (round: Round) => {
    if (!signal.aborted) console.log(`${new Date().toISOString()} ${describeRound(round)}`);
  };
  try {
    const history = await run({ seed, minutes, folder, signal, onRound });
    const path = join(folder, 'history.json');
    await writeFile(path, JSON.stringify({ timeOriginMs: performance.timeOrigin, ...history }));
    const violations = [...checkHistory(history)];
    await writeFile(join(folder, 'violations.json'), JSON.stringify(violations, null, 2));
    console.log(`\n${report(history, violations)}`);
    return violations.length === 0 ? 'passed' : 'failed';
  } catch (error) {
    if (signal.aborted) return 'interrupted';
    console.error('The soak could not finish:', error);
    return 'failed';
  }
}

const folder = await mkdtemp(join(tmpdir(), 'controlfeed-soak-'));
console.log(`Soaking with --minutes ${minutes} --seed ${seed}, in ${folder}`);
const result = await soak(folder);
if (result === 'failed' || keep) console.log(`Kept ${folder}`);
else await rm(folder, { recursive: true });
process.exitCode = EXIT[result];
