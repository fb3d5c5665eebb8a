import type { Fault } from '../../../shared/base/index.js';
import type { ReplicaStatus } from '../../../shared/evidence/index.js';
import { GATEWAY_SERVICE, type Survey } from '../survey.js';
import { ago, duration } from '../words.js';
import { refusesToken, secondsBetween, type Symptom } from './problem.js';

const QUARANTINE_MEMORY_SECONDS = 900;

export const UNLISTED: Symptom = {
  cause: 'replicas-unlisted',
  what: 'More replicas are probing than the source can list',
  why: 'those past the limit are confirmed like any other, but the reconciler does not audit them and this cannot show them',
  mend: 'If there should not be so many, look for a program that subscribes again and again:',
  command: 'controlfeed status --json',
};

function superseded(who: string, { message: why }: Fault): Symptom {
  return {
    cause: 'replica-superseded',
    what: `${who} follows a primary that has been superseded`,
    why,
    mend: 'It refuses reads until its publisher, or its own URL for the source, leads to the new primary.',
    command: 'controlfeed status',
  };
}

export function replicaSymptom(replica: ReplicaStatus, now: string): Symptom | undefined {
  const { id, contact, state, lastQuarantine: quarantine } = replica;
  const silence = duration(replica.silentSeconds);
  const reason = quarantine ? `${quarantine.reason}: ${quarantine.detail}` : 'it gave no reason';
  const about = { replica: id, command: 'controlfeed status --json' };
  const inItsLog = { ...about, target: { act: 'read-log', replica: id } } as const;

  if (contact === 'stalled') {
    return {
      ...about,
      cause: 'replica-stalled',
      what: `The replica ${id} has stalled`,
      why: `it is connected to NATS and answers nothing, and last probed ${silence} ago`,
      mend: 'Its process is paused or starved of CPU. Restart it.',
      target: { act: 'restart', replica: id },
    };
  }
  if (contact === 'cut-off') {
    const { fault } = replica;
    if (fault?.code === 'SUPERSEDED')
      return { ...superseded(`The replica ${id}`, fault), replica: id };
    const suspects =
      fault === undefined || refusesToken(fault) ? 'its token and its way' : 'its way';
    return {
      ...inItsLog,
      cause: 'replica-cut-off',
      what: `The replica ${id} cannot reach its source`,
      why: `it answers over NATS, and last probed ${silence} ago${fault ? `: ${fault.message}` : ''}`,
      mend: `Check ${suspects} to the publisher. Its log has the error.`,
    };
  }
  if (contact === 'probing' && state === 'quarantined') {
    return {
      ...about,
      cause: 'replica-quarantined',
      what: `The replica ${id} is quarantined`,
      why: reason,
      mend: 'It bootstraps again by itself. If this lasts or repeats, stop what sends the bad message, which this shows:',
    };
  }
  if (contact === 'probing' && (state === 'stale' || state === 'bootstrapping')) {
    return {
      ...inItsLog,
      cause: 'replica-not-ready',
      what: `The replica ${id} is ${state}`,
      why:
        state === 'stale'
          ? 'it probes, and does not reach the head'
          : 'it has no confirmed snapshot yet',
      mend: 'Wait if it has just started. Otherwise its log says what fails.',
    };
  }
  if (contact === 'probing' && replica.streaming === false) {
    return {
      ...inItsLog,
      cause: 'journal-fallback',
      what: `The replica ${id} follows the journal`,
      why: 'it has no consumer on the stream, so changes take a second or two to reach it',
      mend: 'Check its way to NATS. Its log has the error.',
    };
  }
  if (quarantine && secondsBetween(quarantine.time, now) < QUARANTINE_MEMORY_SECONDS) {
    return {
      ...about,
      cause: 'quarantine-healed',
      what: `The replica ${id} was quarantined ${ago(quarantine.time, now)}`,
      why: reason,
      mend: 'Nothing is needed unless it repeats. This shows the offending message:',
    };
  }
  return undefined;
}

/** What only the gateway itself can say: why it does not get through to a source. */
export function gatewaySymptom(gateway: Survey['gateway'], source: string): Symptom | undefined {
  if (gateway === undefined || 'unreachable' in gateway) return undefined;
  const replica = gateway.sources[source];
  if (replica?.fault === undefined || replica.ready) return undefined;
  const why = replica.fault.message;
  if (replica.fault.code === 'SUPERSEDED')
    return superseded(`The gateway at ${gateway.url}`, replica.fault);
  if (refusesToken(replica.fault)) {
    return {
      cause: 'replica-token-refused',
      what: `The token of the gateway at ${gateway.url} was refused`,
      why,
      mend: "Put a secret from the publisher's AUTH_TOKENS in the gateway's CONTROLFEED_TOKEN_FILE, or restart it with one.",
      command: 'CONTROLFEED_TOKEN=… controlfeed serve subscriber',
      target: { act: 'restart', service: GATEWAY_SERVICE, url: gateway.url },
    };
  }
  return {
    cause: 'replica-not-ready',
    what: `The gateway at ${gateway.url} is ${replica.state}`,
    why,
    mend: 'Restore its way to the source. It tries again by itself.',
    command: `curl ${gateway.url}/readyz`,
  };
}
