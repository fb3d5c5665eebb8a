import { stat } from 'node:fs/promises';
import { constants, setPriority } from 'node:os';
import { dirname, isAbsolute } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Archive } from '../../shared/archive/index.js';
import { ControlfeedError, messageOf } from '../../shared/base/index.js';
import type { HistoryClient } from '../../shared/client/index.js';
import {
  BEFORE_ARCHIVE,
  keptSchema,
  prunedSchema,
  prunePlanSchema,
  type Archived,
  type Pruned,
  type PrunePlan,
} from '../../shared/evidence/index.js';
import { awaitFirstContact, contactOf } from '../first-contact.js';
import { complain, confirm, Progress, say } from '../terminal.js';
import { Archiving } from './archiving.js';
import { withHistory, type ActFlags } from './with-history.js';

export interface PruneFlags extends ActFlags {
  readonly before?: string;
  /** A length of time. */
  readonly keep?: string;
  readonly archive?: string;
}

/** Returns the exit code. One source's trouble does not keep the others from being pruned. */
export async function pruneEach(sources: readonly string[], flags: PruneFlags): Promise<number> {
  // It hashes and compresses for minutes, perhaps on the machine of the database or the publisher.
  setPriority(constants.priority.PRIORITY_LOW);
  let code = 0;
  for (const source of sources) {
    await prune(source, flags).catch((error: unknown) => {
      if (sources.length === 1 || !(error instanceof ControlfeedError)) throw error;
      complain(`controlfeed: ${source}: ${error.message}`);
      code = 1;
    });
  }
  return code;
}

export async function prune(source: string, flags: PruneFlags): Promise<void> {
  const before = flags.keep === undefined ? flags.before : `${flags.keep} ago`;
  if (before === undefined)
    throw new ControlfeedError(
      'INVALID_INPUT',
      'say what to keep, with --keep 90d or --before <version>',
    );

  await withHistory(source, async (history, settings, service) => {
    await awaitFirstContact(settings, [contactOf(service)]);
    const plan = await history.post('prune/dry-run', { before }, prunePlanSchema);
    const url = flags.archive ?? plan.archived?.location;
    if (url === undefined)
      throw new ControlfeedError(
        'INVALID_INPUT',
        'say where old entries go, with --archive <folder or s3://>',
      );
    const archive = await Archive.open(url, source, settings);
    try {
      await assertReachable(archive);
      const archiving = new Archiving(archive, history);
      await archiving.check(plan.archived ?? emptyAt(archive.location));
      describe(source, plan, archive.location);
      if (flags.dryRun) return;
      await confirm(flags.yes);

      await archiving.tidy();
      const done = await run(history, archiving, plan, archive.location, flags.reason);
      say(`Wrote ${archiving.files} files, and deleted ${countsOf(done)}.`);
      say(`${source} now goes back to version ${done.floor}.`);
    } finally {
      archive.close();
    }
  });
}

/** Only the last part of a path is made. With more missing, a volume is probably not mounted. */
async function assertReachable(archive: Archive): Promise<void> {
  if (!isAbsolute(archive.location)) return;
  await stat(dirname(archive.location)).catch((error: unknown) => {
    throw archive.unusable(messageOf(error));
  });
}

function emptyAt(location: string): Archived {
  return { location, journal: BEFORE_ARCHIVE, evidence: BEFORE_ARCHIVE };
}

function describe(source: string, plan: PrunePlan, location: string): void {
  const { floor, head, through, heldBy, cutoff, archived } = plan;
  if (through > floor)
    say(
      `This moves versions ${floor + 1} to ${through} of ${source}, which is at ${head}, to ${location}.`,
    );
  else say(`No entry of ${source} is due to go: it has versions ${floor} to ${head}.`);
  if (heldBy !== undefined)
    say(
      `It goes no further, since the reconciler has verified ${heldBy} no further. Run controlfeed reconcile first.`,
    );
  say(
    `Evidence from before ${cutoff} moves too, and repaired findings from before then are deleted.`,
  );
  if (archived !== undefined && archived.location !== location)
    say(
      `The archive has moved from ${archived.location}, and the source will remember that. Delete the old copy, which no erasure reaches.`,
    );
}

/** A rival that gets a file in first is not fought: this goes on from where that left the archive. */
async function run(
  history: HistoryClient,
  archiving: Archiving,
  { through, cutoff, archived: first }: PrunePlan,
  location: string,
  reason: string,
): Promise<Pruned> {
  const total = { floor: 0, entries: 0, keys: 0, deadLetters: 0, evidence: 0, findings: 0 };
  const progress = new Progress();
  const show = ({ floor }: Pruned): void => progress.show(`version ${floor} of ${through}`);
  let was = first;
  const commit = async (archived: Archived): Promise<void> => {
    const body = { reason, was, archived, through, cutoff };
    const { floor, ...counts } = await history.follow('prune', body, prunedSchema, show);
    for (const name of ['entries', 'keys', 'deadLetters', 'evidence', 'findings'] as const)
      total[name] += counts[name];
    total.floor = floor;
    was = archived;
  };

  for (;;) {
    try {
      // First with no new file: so that an erasure knows where to look, and to finish a prune that was killed.
      let next: Archived | undefined = { ...(was ?? emptyAt(location)), location };
      for (; next !== undefined; next = await archiving.extend(next, through, new Date(cutoff)))
        await commit(next);
      return total;
    } catch (error) {
      const { archived } = await history
        .get('history', {}, keptSchema)
        .catch(() => ({ archived: was }));
      if (isDeepStrictEqual(archived, was) || archived?.location !== location) throw error;
      was = archived;
      await archiving.check(archived);
    } finally {
      progress.clear();
    }
  }
}

function countsOf({ entries, keys, deadLetters, evidence, findings }: Pruned): string {
  return `${entries} entries, ${keys} keys of deleted records, ${deadLetters} dead letters, ${evidence} pieces of evidence and ${findings} findings`;
}
