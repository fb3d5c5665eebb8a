import { z } from 'zod';
import { describeProgress } from '../services/console/diagnosis/table.js';
import {
  ControlfeedError,
  ERROR_STATUS,
  errorFrom,
  faultSchema,
  linesIn,
  sleep,
  systemClock as clock,
} from '../shared/base/index.js';
import type { ServiceClient } from '../shared/client/index.js';
import { resyncSchema, tableStatusSchema, type Resync } from '../shared/evidence/index.js';
import { Settings } from '../shared/runtime/settings.js';
import { definitionNamed, loadDefinitions } from './definitions.js';
import { complain, Progress, say } from './terminal.js';
import { withClient } from './with-client.js';

const CALL_TIMEOUT_MS = 30_000;
const POLL_INTERVAL_MS = 200;
/** How long the source may be away, as in a restart, or make no progress, before the command gives up. */
const PATIENCE_MS = 60_000;

const lineSchema = z.union([z.object({ resync: resyncSchema }), z.object({ error: faultSchema })]);

export interface ResyncFlags {
  readonly dryRun?: boolean;
  readonly maxDelete?: number;
  readonly json?: boolean;
}

/** Returns the exit code. The source does the work, so it goes on if this command is stopped. */
export async function resync(
  source: string,
  { dryRun, maxDelete, json }: ResyncFlags,
): Promise<number> {
  const definition = definitionNamed(await loadDefinitions(new Settings(process.env)), source);
  const path = `/feeds/${definition.name}/resync`;
  const progress = new Progress();
  const outcome = await withClient(definition, async (client) => {
    for await (const step of (dryRun ? rehearse : follow)(client, path, { maxDelete })) {
      if (step.stage === 'done') return step;
      progress.show(`${source}: ${describeProgress(step)}`);
    }
    throw new ControlfeedError('BAD_RESPONSE', 'the dry run ended with no report');
  }).finally(() => progress.clear());

  if (json) say(JSON.stringify(outcome));
  else describe(source, outcome, dryRun === true);
  return Number(outcome.refused !== undefined);
}

async function* rehearse(
  client: ServiceClient,
  path: string,
  body: object,
): AsyncGenerator<Resync> {
  const chunks = await client.open({
    method: 'POST',
    path: `${path}/dry-run`,
    body,
    timeoutMs: CALL_TIMEOUT_MS,
  });
  for await (const bytes of linesIn(chunks)) {
    const line = client.parse(bytes.toString(), lineSchema);
    if ('error' in line) throw errorFrom(line.error);
    yield line.resync;
  }
}

async function* follow(client: ServiceClient, path: string, body: object): AsyncGenerator<Resync> {
  let seen = await client.json(
    { method: 'POST', path, body, timeoutMs: CALL_TIMEOUT_MS },
    resyncSchema,
  );
  let movedAtMs = clock.nowMs();
  let obstacle = "a row may be locked; the source's log says";
  while (clock.nowMs() - movedAtMs < PATIENCE_MS) {
    await sleep(clock, POLL_INTERVAL_MS);
    const status = await client.json({ path }, tableStatusSchema).catch((error: unknown) => {
      if (!(error instanceof ControlfeedError) || ERROR_STATUS[error.code] !== 503) throw error;
      obstacle = error.message;
    });
    if (status === undefined) continue;
    const now = [status.running, status.last].find((one) => one?.id === seen.id);
    if (now === undefined) {
      throw new ControlfeedError(
        'CONFLICT',
        'the source no longer knows of this resync; run it again',
      );
    }
    if (JSON.stringify(now) !== JSON.stringify(seen)) movedAtMs = clock.nowMs();
    yield (seen = now);
  }
  const message = `the resync has not moved for ${PATIENCE_MS / 1000} seconds (${obstacle}). It goes on when it can, and this command follows it again`;
  throw new ControlfeedError('TIMEOUT', message);
}

function describe(source: string, outcome: Resync, isDryRun: boolean): void {
  const { examples, refused, misspelled, rows } = outcome;
  for (const { change, key } of examples)
    say(`${isDryRun || rows === 0 ? 'would ' : ''}${change} ${JSON.stringify(key)}`);
  const summary = describeProgress(outcome) + (misspelled > 0 ? `, ${misspelled} respelled` : '');
  if (isDryRun) say(`Dry run, nothing was changed. ${source}: ${summary}`);
  else if (rows > 0 || refused === undefined) say(`${source}: ${summary}`);
  if (refused === undefined) return;
  complain(
    isDryRun
      ? `It would be refused: ${refused}.`
      : `${rows === 0 ? 'Nothing was changed' : 'It stopped short'}: ${refused}.`,
  );
}
