import { diagnose, type Picture, type Problem } from '../services/console/diagnosis/index.js';
import { describeProgress } from '../services/console/diagnosis/table.js';
import { readPlace } from '../services/console/places/index.js';
import { Surveyor, type SourceView } from '../services/console/survey.js';
import { ago, behind, counted, duration } from '../services/console/words.js';
import type {
  ReadableSourceStatus,
  ReplicaStatus,
  StreamStatus,
} from '../shared/evidence/index.js';
import { Settings } from '../shared/runtime/settings.js';
import { loadDefinitions } from './definitions.js';
import { say } from './terminal.js';

/** After the first, which is given in full. */
const MAX_PROBLEMS_LISTED = 20;

export async function status({ json }: { json?: boolean }): Promise<void> {
  const picture = await takePicture();
  if (json) {
    say(JSON.stringify(picture));
    return;
  }
  for (const view of picture.sources) {
    say(`${view.source}  ${view.url}`);
    for (const [label, text] of rowsOf(view)) say(`  ${label.padEnd(9)} ${text}`);
    say('');
  }
  const [first] = picture.problems;
  say(
    picture.ok || first === undefined
      ? 'Nothing is stuck.'
      : `${headline(first)}. Run controlfeed doctor.`,
  );
}

/** Returns the exit code, which is 1 if there is anything worse than a warning. */
export async function doctor({ json }: { json?: boolean }): Promise<number> {
  const { ok, problems } = await takePicture();
  if (json) say(JSON.stringify({ ok, problems }));
  else explain(ok, problems);
  return Number(!ok);
}

async function takePicture(): Promise<Picture> {
  const settings = new Settings(process.env);
  const surveyor = new Surveyor(await loadDefinitions(settings), settings);
  try {
    return diagnose(await surveyor.survey(), readPlace(settings));
  } finally {
    await surveyor.close();
  }
}

function explain(ok: boolean, [first, ...others]: readonly Problem[]): void {
  if (ok) say('Nothing is stuck.');
  if (first === undefined) return;
  if (ok) say('');
  say(headline(first));
  say(`  Why:  ${first.why}`);
  say(`  Mend: ${first.mend}`);
  say(`        ${first.command}`);
  if (others.length === 0) return;
  say('');
  say('Also:');
  for (const problem of others.slice(0, MAX_PROBLEMS_LISTED)) say(`  ${headline(problem)}`);
  if (others.length > MAX_PROBLEMS_LISTED) {
    say(`  and ${others.length - MAX_PROBLEMS_LISTED} more, which --json lists`);
  }
}

function headline({ level, source, what }: Problem): string {
  return `${level === 'warning' ? 'Warning, ' : ''}${source}: ${what}`;
}

function* rowsOf(view: SourceView): Generator<[label: string, text: string]> {
  if ('unreachable' in view) {
    yield ['service', `DOWN: ${view.unreachable.message}`];
    return;
  }
  if ('fault' in view) {
    const { code, message } = view.fault;
    yield ['database', `${code === 'SUPERSEDED' ? code : 'DOWN'}: ${message}`];
    yield ['stream', describeStream(view.stream, undefined)];
    return;
  }

  const { time, outbox, head, stream, replicas, lake, verified, findings, deadLetters } = view;
  const stall = outbox.fault ? `, STALLED: ${outbox.fault.message}` : '';
  yield ['outbox', `${counted(outbox.rows, 'row')} waiting${stall}`];
  yield ['head', `version ${head.version} of epoch ${head.epoch}`];
  yield ['stream', describeStream(stream, head.version)];
  if (replicas.length === 0) yield ['replica', 'none'];
  for (const replica of replicas) yield ['replica', describeReplica(replica, view)];
  if (lake !== undefined) {
    const state = lake.fault ? `FAILING: ${lake.fault.message}` : counted(lake.writers, 'writer');
    const delta =
      lake.deltaVersion === undefined ? 'no table yet' : `Delta version ${lake.deltaVersion}`;
    yield [
      'lake',
      `version ${lake.version}, ${behind(lake.version, head.version)}, ${delta}, ${state}`,
    ];
  }
  const run =
    verified.succeededAt === undefined
      ? 'no run has succeeded'
      : `last success ${ago(verified.succeededAt, time)}`;
  yield ['verified', `version ${verified.version}, ${run}`];
  if (findings.open + findings.halted > 0) {
    yield ['findings', `${findings.open} open, ${findings.halted} halted`];
  }
  const { running, repairsRefused } = view.table ?? {};
  if (running !== undefined) yield [running.kind, describeProgress(running)];
  if (repairsRefused !== undefined) yield ['repairs', `refused: ${repairsRefused}`];
  if (deadLetters.count > 0) yield ['withheld', counted(deadLetters.count, 'dead letter')];
}

function describeStream({ name, version, fault }: StreamStatus, head: number | undefined): string {
  if (fault !== undefined) return `${name} DOWN: ${fault.message}`;
  if (version === null) return `${name} answers`;
  return `${name} at version ${version}${head === undefined ? '' : `, ${behind(version, head)}`}`;
}

function describeReplica(
  replica: ReplicaStatus,
  { head, time, verified }: ReadableSourceStatus,
): string {
  const { id, contact, state = 'probing', position, streaming, lastQuarantine } = replica;
  const isUnaudited =
    replica.audit === undefined ? verified.unaudited?.includes(`replica:${id}`) : !replica.audit;
  return [
    contact === 'probing'
      ? `${id} ${state}`
      : `${id} ${contact} for ${duration(replica.silentSeconds)}`,
    position && `version ${position.version}, ${behind(position.version, head.version)}`,
    replica.lake && 'writes the lake',
    replica.partial === true && 'filtered',
    isUnaudited && 'not audited',
    contact === 'probing' && streaming === false && 'on the journal',
    lastQuarantine && `quarantined for ${lastQuarantine.reason} ${ago(lastQuarantine.time, time)}`,
  ]
    .filter((part) => typeof part === 'string')
    .join(', ');
}
