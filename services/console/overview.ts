/** What the page asks for every second. Its size does not grow with findings, or with replicas that are well. */
import type { ReadableSourceStatus, ReplicaStatus } from '../../shared/evidence/index.js';
import { diagnose, type Problem, type Stage } from './diagnosis/index.js';
import type { Place } from './places/place.js';
import type { SourceView } from './survey.js';
import { isReady, type Trend } from './trends.js';
import type { Watch } from './watch.js';

const MAX_PROBLEMS = 20;
const MAX_REPLICAS = 4;

export type Level = Problem['level'];

export interface Standing extends Pick<ReadableSourceStatus, 'time' | 'outbox' | 'head' | 'lake'> {
  readonly verified: Pick<ReadableSourceStatus['verified'], 'version' | 'succeededAt'>;
  readonly findings: number;
  readonly deadLetters: number;
  /** A few, the troubled first. Of the source that was asked about, all, and also those that have gone. */
  readonly replicas: readonly (ReplicaStatus & { readonly level?: Level })[];
  readonly replicaCount: number;
  readonly readyCount: number;
}

export interface SourceSummary {
  readonly source: string;
  readonly url?: string;
  /** For how long it has not answered. All the rest is that old. */
  readonly lateSeconds?: number;
  readonly stream?: ReadableSourceStatus['stream'];
  /** Absent unless its service and its database answered. */
  readonly standing?: Standing;
  readonly levels: Partial<Record<Stage, Level>>;
  readonly blocker?: Stage;
}

export interface Overview {
  readonly ok: boolean;
  readonly problems: readonly Problem[];
  readonly problemCount: number;
  readonly sources: readonly SourceSummary[];
  readonly focus?: string;
  readonly trend: Trend;
}

/** With a `focus`, the trend is that source's, and its problems are there even among many. */
export async function overviewOf(
  watch: Watch,
  names: readonly string[],
  place: Place,
  focus?: string,
): Promise<Overview> {
  const { lateSeconds, ...survey } = await watch.look();
  const { ok, problems } = diagnose(survey, place);
  const sources = names.map((source): SourceSummary => {
    const view = survey.sources.find((one) => one.source === source);
    const own = problems.filter((problem) => problem.source === source);
    return {
      source,
      url: view?.url,
      lateSeconds: lateSeconds.get(source),
      stream: view !== undefined && 'stream' in view ? view.stream : undefined,
      standing: view && standingOf(view, own, source === focus),
      levels: Object.fromEntries(own.toReversed().map(({ stage, level }) => [stage, level])),
      blocker: own.find(({ level }) => level === 'error')?.stage,
    };
  });
  const focused = problems.filter(({ source }) => source === focus).slice(0, MAX_PROBLEMS);
  const listed = problems.filter((problem, at) => at < MAX_PROBLEMS || focused.includes(problem));
  return {
    ok,
    problems: listed,
    problemCount: problems.length,
    sources,
    focus,
    trend: watch.trends.of(focus),
  };
}

function standingOf(
  view: SourceView,
  problems: readonly Problem[],
  isWhole: boolean,
): Standing | undefined {
  if (!('head' in view)) return undefined;
  const { time, outbox, head, lake, verified, findings, deadLetters } = view;
  const levels = new Map(problems.toReversed().map(({ replica, level }) => [replica, level]));
  const rank = ({ level }: { level?: Level }): number =>
    ['error', 'warning', undefined].indexOf(level);
  const replicas = view.replicas
    .map((replica) => ({ ...replica, level: levels.get(replica.id) }))
    .sort((a, b) => rank(a) - rank(b));
  const present = replicas.filter(({ contact }) => contact !== 'gone');
  return {
    time,
    outbox,
    head,
    lake,
    verified: { version: verified.version, succeededAt: verified.succeededAt },
    findings: findings.open + findings.halted,
    deadLetters: deadLetters.count,
    replicas: isWhole ? replicas : present.slice(0, MAX_REPLICAS),
    replicaCount: present.length,
    readyCount: present.filter(isReady).length,
  };
}
