import type {
  LakeStatus,
  ReadableSourceStatus,
  ReplicaStatus,
} from '../../../shared/evidence/index.js';
import type { Picture, Problem, Stage } from '../diagnosis/index.js';
import type { SourceView } from '../survey.js';
import { ago, behind, counted, duration } from '../words.js';
import { element, type Child } from './dom.js';

const MAX_PROBLEMS_LISTED = 8;

/** The first problem in full, and the others in a line each. */
export function verdict({ ok, problems }: Picture): HTMLElement {
  const first = ok ? undefined : problems[0];
  const others = problems.filter((problem) => problem !== first);
  const lines = others
    .slice(0, MAX_PROBLEMS_LISTED)
    .map(({ source, what }) => `${source}: ${what}`);
  if (others.length > lines.length) lines.push(`and ${others.length - lines.length} more`);
  return element(
    'div',
    `verdict ${ok ? 'ok' : 'error'}`,
    element('h2', '', first ? `${first.source}: ${first.what}` : 'Nothing is stuck'),
    first && element('p', '', element('b', '', 'Why: '), first.why),
    first && element('p', '', element('b', '', 'Mend: '), first.mend),
    first && element('code', '', first.command),
    lines.length > 0 && element('ul', '', ...lines.map((line) => element('li', '', line))),
  );
}

/** One source, from commit to every replica. */
export function pipeline(view: SourceView, all: readonly Problem[]): HTMLElement {
  const problems = all.filter(({ source }) => source === view.source);
  const blocker = problems.find(({ level }) => level === 'error');
  const status = 'head' in view ? view : undefined;

  const card = (title: string, stages: Stage[], content: Child[] | undefined): HTMLElement => {
    const worst = problems.find(({ stage }) => stages.includes(stage));
    const blocks = worst !== undefined && worst === blocker;
    const tone = worst?.level ?? (content === undefined ? 'unknown' : 'ok');
    return element(
      'li',
      `stage ${tone}${blocks ? ' blocker' : ''}`,
      blocks && element('span', 'badge', 'Stuck here'),
      element('h3', '', title),
      ...(content ?? figure('Unknown')),
    );
  };

  const section = element(
    'section',
    '',
    element('h2', '', `${view.source} `, element('small', '', view.url)),
    element(
      'ol',
      'pipeline',
      card('Commit', ['service', 'database'], commit(view)),
      card('Outbox', ['outbox'], status && outbox(status)),
      card('Journal', ['journal'], status && journal(status)),
      card('Stream', ['stream'], stream(view)),
      card('Replicas', ['replica'], status && replicas(status, problems)),
      status?.lake && card('Lake', ['lake'], lake(status.lake, status.head.version)),
      card('Verified', ['verified'], status && verified(status)),
    ),
  );
  section.dataset.source = view.source;
  return section;
}

function figure(main: string, ...notes: (string | false)[]): Child[] {
  return [
    element('strong', '', main),
    ...notes.map((note) => note !== false && element('small', '', note)),
  ];
}

function versionOf(version: number): string {
  return `v${version.toLocaleString('en-US')}`;
}

function commit(view: SourceView): Child[] {
  if ('unreachable' in view) return figure('No answer', 'from the service');
  return 'fault' in view ? figure('Not ready', 'the database') : figure('Up', 'takes writes');
}

function outbox({ outbox: { rows, fault } }: ReadableSourceStatus): Child[] {
  return figure(counted(rows, 'row'), fault === undefined ? 'waiting' : 'stalled');
}

function journal({ head, deadLetters: { count } }: ReadableSourceStatus): Child[] {
  return figure(
    versionOf(head.version),
    `epoch ${head.epoch}`,
    count > 0 && counted(count, 'dead letter'),
  );
}

function stream(view: SourceView): Child[] | undefined {
  if ('unreachable' in view) return undefined;
  const { version, fault } = view.stream;
  if (fault !== undefined) return figure('Down');
  if (version === null || !('head' in view)) return figure('Up');
  return figure(versionOf(version), behind(version, view.head.version));
}

function replicas(status: ReadableSourceStatus, problems: readonly Problem[]): Child[] {
  const line = (replica: ReplicaStatus): HTMLElement => {
    const { id, contact, state = 'probing', position } = replica;
    const level = problems.find((problem) => problem.replica === id)?.level ?? 'ok';
    const notes = [
      position &&
        `${versionOf(position.version)}, ${behind(position.version, status.head.version)}`,
      contact !== 'probing' && `silent for ${duration(replica.silentSeconds)}`,
      replica.lake && 'writes the lake',
      replica.streaming === false && 'no consumer',
    ];
    return element(
      'p',
      `replica ${level}`,
      element('b', '', contact === 'probing' ? state : contact),
      ` ${id}`,
      element('small', '', notes.filter((note) => typeof note === 'string').join(', ')),
    );
  };
  const present = status.replicas.filter(({ contact }) => contact !== 'gone');
  return present.length === 0 ? figure('None') : [element('div', 'replicas', ...present.map(line))];
}

function lake({ version, deltaVersion, writers, fault }: LakeStatus, head: number): Child[] {
  return figure(
    versionOf(version),
    behind(version, head),
    deltaVersion !== undefined && `Delta version ${deltaVersion}`,
    fault !== undefined && 'failing',
    writers === 0 && 'no writer',
  );
}

function verified({
  time,
  verified: { version, succeededAt },
  findings,
}: ReadableSourceStatus): Child[] {
  const count = findings.open + findings.halted;
  return figure(
    versionOf(version),
    succeededAt === undefined ? 'no run yet' : ago(succeededAt, time),
    count > 0 && counted(count, 'finding'),
  );
}
