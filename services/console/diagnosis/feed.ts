/** What can stop a change between its commit and the stream. */
import { quote, type Fault } from '../../../shared/base/index.js';
import type { ReadableSourceStatus, StreamStatus } from '../../../shared/evidence/index.js';
import { GATEWAY_SERVICE, type SourceView } from '../survey.js';
import { counted, duration } from '../words.js';
import { refusesToken, type Symptom } from './problem.js';

const STREAM_PATIENCE_SECONDS = 15;
/** Two databases that take turns each see the other's messages only now and then. */
const FOREIGN_MEMORY_SECONDS = 300;

export function unreachable(
  { service, url }: Pick<SourceView, 'service' | 'url'>,
  urlSetting: string,
  fault: Fault,
): Symptom {
  if (refusesToken(fault)) {
    return {
      cause: 'token-refused',
      what: 'The token was refused',
      why: fault.message,
      mend: "Set CONTROLFEED_TOKEN to a secret from that service's AUTH_TOKENS.",
      command: 'export CONTROLFEED_TOKEN=…',
    };
  }
  return {
    cause: service === GATEWAY_SERVICE ? 'gateway-down' : 'service-down',
    what: `The ${service} service is down`,
    why: fault.message,
    mend: `Start it, or correct ${urlSetting}. If it is running and does not answer, restart it.`,
    command: `controlfeed serve ${service}`,
    target: { act: 'restart', service, url },
  };
}

export function unreadable(
  { source, settings }: SourceView,
  { code, message: why }: Fault,
): Symptom {
  switch (code) {
    case 'SUPERSEDED':
      return {
        cause: 'superseded',
        what: 'Another copy of the database has taken over',
        why,
        mend: `After a failover, point ${settings.databaseUrl} at the new primary. Only if the other copy is a clone, or a mistake, stop its publishers and take the source back:`,
        command: `controlfeed epoch bump ${source}`,
      };
    case 'DATABASE_NOT_MIGRATED':
      return {
        cause: 'database-not-migrated',
        what: 'The database lacks its tables',
        why,
        mend: `If no restore is under way, migrate it, with ${settings.databaseUrl} set.`,
        command: 'controlfeed migrate',
      };
    case 'JOURNAL_INCONSISTENT':
      return {
        cause: 'journal-inconsistent',
        what: 'The journal and its head disagree',
        why,
        mend: "Finish the restore, with all the source's tables from one backup. Then verify them.",
        command: 'controlfeed reconcile --full',
      };
    case 'SOURCE_NOT_READY':
      return {
        cause: 'source-starting',
        what: 'The source is still starting',
        why,
        mend: 'Wait, and watch it. A first start journals every row that the table has.',
        command: 'controlfeed status',
      };
    default:
      return {
        cause: 'database-down',
        what: 'The database is down',
        why,
        mend: `Start the database, or correct ${settings.databaseUrl}. The service reconnects by itself. This tries the URL:`,
        command: 'controlfeed migrate',
        target: { act: 'restart', server: settings.databaseUrl },
      };
  }
}

export function natsDenial(who: string, denied: string): Symptom {
  return {
    cause: 'nats-denied',
    what: `NATS denies ${who} a permission`,
    why: denied,
    mend: 'Add it to that login, with the others in docs/reference/nats.md. Nothing needs a restart. This reloads the server:',
    command: 'nats-server --signal reload',
  };
}

export function* streamSymptoms({
  name,
  fault,
  foreign,
  denied,
}: StreamStatus): Generator<Symptom> {
  if (denied !== undefined) {
    yield natsDenial('the publisher', denied);
  } else if (fault?.code === 'STREAM_UNUSABLE') {
    yield {
      cause: 'stream-unusable',
      what: `The stream ${name} cannot be used`,
      why: fault.message,
      mend: 'Correct the stream, or delete it. The relay makes it anew from the journal.',
      command: `nats stream rm ${name}`,
    };
  } else if (fault !== undefined) {
    yield {
      cause: 'nats-down',
      what: 'NATS is down',
      why: `${fault.message}. Writes still commit, and replicas follow the journal more slowly`,
      mend: "Start NATS with JetStream, or correct the services' NATS_ADDRESS. They reconnect by themselves.",
      command: 'nats-server --jetstream',
      target: { act: 'restart', server: 'NATS_ADDRESS' },
    };
  }

  if (foreign === undefined || foreign.ageSeconds > FOREIGN_MEMORY_SECONDS) return;
  const when = `${duration(foreign.ageSeconds)} ago`;
  yield foreign.cause === 'other-database'
    ? {
        cause: 'two-databases',
        what: `Two databases publish to the stream ${name}`,
        why: `a delta from another database was last seen there ${when}`,
        mend: 'Stop the other publisher, or start it with a namespace of its own. This clears five minutes after the next write here.',
        command: 'export CONTROLFEED_NAMESPACE=…',
      }
    : {
        cause: 'foreign-writer',
        what: `The stream ${name} had a message that is not in the journal`,
        why: `it was ${foreign.cause === 'junk' ? 'no delta' : 'from a history that was replaced'}, and was last seen ${when}`,
        mend: 'Look at it, and let only the publishers write to that subject.',
        command: `nats stream view ${name}`,
      };
}

export function unprobedSymptom({ name, unprobed }: StreamStatus): Symptom | undefined {
  if (unprobed === undefined) return undefined;
  const names = unprobed.names.map((consumer) => quote(consumer)).join(', ');
  return {
    cause: 'unprobed-consumer',
    what: `The stream ${name} has ${counted(unprobed.count, 'consumer')} that no replica owns`,
    why: `what reads through ${names} never probes, so nothing can tell whether it is right. TraderX's subscriber is such a reader, and sees no delete, withheld key or halt`,
    mend: 'While it admits orders, keep MIXED_FLEET=true on the publishers and gateways. This shows whose they are:',
    command: `nats consumer report ${name}`,
  };
}

export function* journalSymptoms(status: ReadableSourceStatus): Generator<Symptom> {
  const { source, outbox, head, stream, deadLetters, findings } = status;
  if (outbox.fault !== undefined) {
    yield {
      cause: 'outbox-stalled',
      what: `The outbox is stalled, with ${counted(outbox.rows, 'row')}`,
      why: outbox.fault.message,
      mend: "End any transaction that holds a lock on the source's tables. If the count is falling, a bulk write is only being worked through.",
      command: 'controlfeed status',
    };
  } else if (
    stream.fault === undefined &&
    (stream.version ?? 0) < head.version &&
    outbox.lagSeconds > STREAM_PATIENCE_SECONDS
  ) {
    yield {
      cause: 'stream-behind',
      what: `The stream ${stream.name} is ${duration(outbox.lagSeconds)} behind`,
      why: `it is at version ${stream.version ?? 'unknown'} of ${head.version}, though NATS answers`,
      mend: "The publisher's log says why its relay fails. See that NATS has disk, and lets it publish.",
      command: `nats stream info ${stream.name}`,
    };
  }

  const [letter] = deadLetters.newest;
  const explained = (deadLetters.causes ?? []).reduce((sum, { keys }) => sum + keys, 0);
  if (letter === undefined || explained >= deadLetters.count) return;
  const finding = findings.first.find(
    (f) => f.store === 'table' && f.class === 'dead-lettered' && f.key === letter.key,
  );
  const others = deadLetters.count > 1 ? `, and ${deadLetters.count - 1} more` : '';
  yield {
    cause: 'dead-letter',
    what: `A dead letter for ${quote(letter.key ?? '')}${others}`,
    why: `${letter.reason} (version ${letter.version})`,
    mend:
      finding === undefined
        ? 'Write the key again with a good record. Or run the reconciler, and adopt its finding to publish the business row as it stands.'
        : 'Write the key again with a good record, or publish the business row as it stands. With --dry-run this shows it first.',
    command:
      finding === undefined
        ? `controlfeed reconcile --source ${source}`
        : `controlfeed adopt ${finding.id}`,
  };
}
