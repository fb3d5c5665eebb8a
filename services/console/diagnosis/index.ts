import type { SourceView, Survey } from '../survey.js';
import { databaseSymptoms, snapshotSymptoms } from './database.js';
import {
  journalSymptoms,
  natsDenial,
  streamSymptoms,
  unprobedSymptom,
  unreachable,
  unreadable,
} from './feed.js';
import { lakeSymptom } from './lake.js';
import { CAUSES, type Problem, type Symptom } from './problem.js';
import { reconciliationSymptoms } from './reconciliation.js';
import { gatewaySymptom, replicaSymptom, UNLISTED } from './replicas.js';
import { tableSymptoms } from './table.js';

export type { Problem, Stage } from './problem.js';

export interface Picture extends Survey {
  /** Whether there is nothing worse than a warning. */
  readonly ok: boolean;
  /** The first is the one to mend first. */
  readonly problems: readonly Problem[];
}

export function diagnose(survey: Survey): Picture {
  const order = Object.keys(CAUSES);
  const problems = survey.sources
    .flatMap((view) =>
      [...symptomsOf(view), gatewaySymptom(survey.gateway, view.source)]
        .filter((symptom) => symptom !== undefined)
        .map((symptom) => ({ source: view.source, ...CAUSES[symptom.cause], ...symptom })),
    )
    .sort((a, b) => order.indexOf(a.cause) - order.indexOf(b.cause));
  return { ok: problems.every(({ level }) => level === 'warning'), problems, ...survey };
}

function* symptomsOf(view: SourceView): Generator<Symptom | undefined> {
  if ('unreachable' in view) {
    yield unreachable(view, view.unreachable);
    return;
  }
  yield* streamSymptoms(view.stream);
  yield unprobedSymptom(view.stream);
  if ('fault' in view) {
    yield unreadable(view, view.fault);
    return;
  }
  yield* databaseSymptoms(view);
  yield* snapshotSymptoms(view);
  yield* journalSymptoms(view);
  yield* tableSymptoms(view);
  for (const replica of view.replicas) {
    const { id, contact, natsDenied } = replica;
    if (contact === 'probing' && natsDenied !== undefined)
      yield { ...natsDenial(`the replica ${id}`, natsDenied), replica: id };
    yield replicaSymptom(replica, view.time);
  }
  if (view.unlistedReplicas === true) yield UNLISTED;
  yield lakeSymptom(view);
  yield* reconciliationSymptoms(view);
}
