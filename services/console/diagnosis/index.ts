import { risk } from '../../../shared/sources/index.js';
import { ANYWHERE, type Place } from '../places/place.js';
import { GATEWAY_SERVICE, type SourceView, type Survey } from '../survey.js';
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

export function diagnose(survey: Survey, place: Place = ANYWHERE): Picture {
  const order = Object.keys(CAUSES);
  const here = place.runs(survey) ? place : ANYWHERE;
  const problemOf = (source: string, symptom: Symptom | undefined): Problem[] => {
    if (symptom === undefined) return [];
    const { cause, replica, what, why } = symptom;
    return [{ source, ...CAUSES[cause], cause, replica, what, why, ...here.advise(symptom) }];
  };
  const problems = survey.sources
    .flatMap((view) =>
      [...symptomsOf(view), gatewaySymptom(survey.gateway, view.source)].flatMap((symptom) =>
        problemOf(view.source, symptom),
      ),
    )
    .concat(problemOf(GATEWAY_SERVICE, absentGateway(survey)))
    .sort((a, b) => order.indexOf(a.cause) - order.indexOf(b.cause));
  return { ok: problems.every(({ level }) => level === 'warning'), problems, ...survey };
}

/** A gateway that runs the risk source is diagnosed with it. */
function absentGateway({ gateway, sources }: Survey): Symptom | undefined {
  if (gateway === undefined || !('unreachable' in gateway)) return undefined;
  if (sources.some(({ service }) => service === GATEWAY_SERVICE)) return undefined;
  const where = { service: GATEWAY_SERVICE, url: gateway.url };
  return unreachable(where, risk.settings.serviceUrl, gateway.unreachable);
}

function* symptomsOf(view: SourceView): Generator<Symptom | undefined> {
  if ('unreachable' in view) {
    yield unreachable(view, view.settings.serviceUrl, view.unreachable);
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
