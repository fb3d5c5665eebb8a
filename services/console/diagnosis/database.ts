/** What can be amiss with a database that answers. */
import type { ReadableSourceStatus } from '../../../shared/evidence/index.js';
import type { SourceView } from '../survey.js';
import { counted, duration } from '../words.js';
import type { Symptom } from './problem.js';

const MENDED_MEMORY_SECONDS = 3600;

export function* databaseSymptoms({
  source,
  settings,
  database = {},
  otherCopy,
}: SourceView & ReadableSourceStatus): Generator<Symptom> {
  const { tableLock, standbyWait, oldSnapshot } = database;
  if (otherCopy?.isSuperseded === true) {
    yield {
      cause: 'old-primary-running',
      what: `A publisher is still running on the old primary at ${otherCopy.address}`,
      why: 'it has been superseded, and refuses writes and probes. What other programs write there reaches no replica',
      mend: `Stop that database, and give its publishers and gateways the ${settings.databaseUrl} of this one. This shows when none is left:`,
      command: 'controlfeed doctor',
    };
  } else if (otherCopy !== undefined) {
    yield {
      cause: 'two-primaries',
      what: `A copy of the database at ${otherCopy.address} is also a primary`,
      why: 'neither has superseded the other, as when one was started from a copy of the files',
      mend: 'Decide which is the real one, and run this against its publisher:',
      command: `controlfeed epoch bump ${source}`,
    };
  }
  if (standbyWait !== undefined) {
    yield {
      cause: 'standby-missing',
      what: `Commits have been waiting for a synchronous standby for ${duration(standbyWait.seconds)}`,
      why: 'none acknowledges them. Writes time out and may still take effect. Replicas and halts go on',
      mend: 'Bring the standby back, or stop requiring it: synchronous_standby_names, or the semi-sync settings.',
      command: 'controlfeed status',
    };
  }
  if (tableLock !== undefined) {
    yield {
      cause: 'table-locked',
      what: `A table has been locked against writers for ${duration(tableLock.seconds)}`,
      why: tableLock.holder,
      mend: 'Let it finish, or end it. Meanwhile writes fail, and replicas refuse only the keys with a change that is waiting.',
      command: 'controlfeed status',
    };
  }
  if (oldSnapshot !== undefined) {
    yield {
      cause: 'old-snapshot',
      what: `A snapshot has been open for ${duration(oldSnapshot.seconds)}`,
      why: `it is held by ${oldSnapshot.holder}, and until it ends the server cannot clear away the outbox's deleted rows`,
      mend: 'End it, unless it is a backup that is still at work.',
      command: 'controlfeed status',
    };
  }
}

export function* snapshotSymptoms({
  source,
  snapshots = {},
}: ReadableSourceStatus): Generator<Symptom> {
  const { fault, mended } = snapshots;
  if (fault?.code === 'SPOOL_UNAVAILABLE') {
    yield {
      cause: 'spool-full',
      what: 'The publisher has no room to build a snapshot',
      why: `${fault.message}. Running replicas go on, and none can start`,
      mend: "Free space in the publisher's TMPDIR, or give it a larger one. Where it runs:",
      command: 'df -h "${TMPDIR:-/tmp}"',
    };
  } else if (fault !== undefined) {
    yield {
      cause: 'journal-damaged',
      what: 'No snapshot can be checked against the journal',
      why: fault.message,
      mend: "Restore the source's tables from one backup. This shows the first entry that is wrong:",
      command: `controlfeed reconcile --full --source ${source}`,
    };
  }
  if (mended !== undefined && mended.ageSeconds < MENDED_MEMORY_SECONDS) {
    yield {
      cause: 'latest-mended',
      what: `${counted(mended.rows, 'row')} of the table latest had been tampered with`,
      why: `none was served, and the publisher rebuilt them from the journal ${duration(mended.ageSeconds)} ago`,
      mend: "Find out what wrote to the engine's tables. The evidence names the keys, and this checks the rest:",
      command: `controlfeed reconcile --full --source ${source}`,
    };
  }
}
