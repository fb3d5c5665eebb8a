/** A prune's work on the archive. The source deletes a file's span only once the file has been read back. */
import { z } from 'zod';
import {
  EVIDENCE,
  JOURNAL,
  scrub,
  type Archive,
  type ArchiveFile,
  type Hashed,
  type ReadErasures,
  type Series,
} from '../../shared/archive/index.js';
import { ControlfeedError, linesIn } from '../../shared/base/index.js';
import type { HistoryClient } from '../../shared/client/index.js';
import {
  sealedEvidenceSchema,
  timeOfEvidence,
  type Archived,
  type Mark,
  type SealedEvidence,
} from '../../shared/evidence/index.js';
import type { Entry } from '../../shared/feed/index.js';
import { followErasures } from './erasures.js';

const FILE_ITEMS = 50_000;
const FILE_BYTES = 16 * 1024 * 1024;
/** Of each series, a prune reads the newest files again, up to so many lines. `reconcile --full` reads all. */
const REREAD_ITEMS = 1_000_000;
const ABANDONED_AFTER_MS = 3_600_000;

const evidencePageSchema = z.object({ evidence: z.array(sealedEvidenceSchema) });

export class Archiving {
  files = 0;
  private readonly erasures: ReadErasures;
  /** Files that are on no chain: a killed prune's, or those of a history that a restore lost. */
  private strays: ArchiveFile[] = [];

  constructor(
    private readonly archive: Archive,
    private readonly history: HistoryClient,
  ) {
    this.erasures = followErasures(history);
  }

  /** Throws unless the archive has all that the source has pruned. One that has moved is read whole. */
  async check(archived: Archived): Promise<void> {
    const { archive } = this;
    const reread = archive.location === archived.location ? REREAD_ITEMS : Infinity;
    const checkSeries = async <Item extends Hashed>(series: Series<Item>): Promise<void> => {
      const end = archived[series.name];
      const chain = await archive.chain(series, end);
      for (const file of chain.filter(({ last }) => end.last - last < reread))
        await archive.read(series, file);
      const ids = new Set(chain.map(({ id }) => id));
      this.strays.push(...(await archive.list(series)).filter(({ id }) => !ids.has(id)));
    };
    this.strays = [];
    await checkSeries(JOURNAL);
    await checkSeries(EVIDENCE);
  }

  /** Finishes what a prune that was killed had left to do in the archive. */
  async tidy(): Promise<void> {
    await this.archive.sweep(ABANDONED_AFTER_MS);
    for (const file of this.strays.filter(({ path }) => path.startsWith(JOURNAL.name)))
      await scrub(this.archive, file, this.erasures);
  }

  /** Writes the next file, and says how the archive then stands. Gives nothing if none is due. */
  async extend(archived: Archived, through: number, cutoff: Date): Promise<Archived | undefined> {
    const { archive } = this;
    if (archived.journal.last < through) {
      const entries = await this.entriesAfter(archived.journal, through);
      const { file, mark, stored } = await archive.append(JOURNAL, archived.journal, entries);
      await scrub(archive, file, this.erasures, stored);
      this.files += 1;
      return { ...archived, journal: mark };
    }
    const evidence = await this.evidenceAfter(archived.evidence, cutoff);
    if (evidence.length === 0) return undefined;
    const { mark } = await archive.append(EVIDENCE, archived.evidence, evidence);
    this.files += 1;
    return { ...archived, evidence: mark };
  }

  /** It ends where a stray one does, which makes it that same file, and leaves no line in the archive twice. */
  private endOfNext(series: string, after: Mark): number {
    const ends = this.strays
      .filter(({ path, previousId }) => path.startsWith(series) && previousId === after.id)
      .map(({ last }) => last);
    return Math.min(after.last + FILE_ITEMS, ...ends);
  }

  private async entriesAfter(after: Mark, limit: number): Promise<Entry[]> {
    const through = Math.min(limit, this.endOfNext(JOURNAL.name, after));
    const entries: Entry[] = [];
    let bytes = 0;
    for await (const line of linesIn(
      await this.history.open('prune/entries', { after: after.last, through }),
    )) {
      const entry = JOURNAL.decode(line.toString().slice(0, -1));
      if (entry === undefined) break;
      entries.push(entry);
      if ((bytes += line.length) >= FILE_BYTES) break;
    }
    if (entries.length > 0) return entries;
    throw new ControlfeedError(
      'JOURNAL_INCONSISTENT',
      `version ${after.last + 1} of the journal cannot be read`,
    );
  }

  private async evidenceAfter(after: Mark, cutoff: Date): Promise<SealedEvidence[]> {
    const last = this.endOfNext(EVIDENCE.name, after);
    const taken: SealedEvidence[] = [];
    for (let bytes = 0; ;) {
      const query = { after: taken.at(-1)?.number ?? after.last, limit: 1000 };
      const { evidence } = await this.history.get('evidence', query, evidencePageSchema);
      if (evidence.length === 0) return taken;
      for (const one of evidence) {
        if (one.number > last || bytes >= FILE_BYTES || timeOfEvidence(one) >= Number(cutoff))
          return taken;
        taken.push(one);
        bytes += one.content.length;
      }
    }
  }
}
