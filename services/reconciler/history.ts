import { BEFORE_EVIDENCE, checkEvidence, Seal } from '../../shared/evidence/index.js';
import { GENESIS, samePosition, type Entry, type Position } from '../../shared/feed/index.js';
import type { ReconciliationTables } from '../../shared/publisher/index.js';
import { broken, type VerifiedJournal } from './verified-journal.js';

/**
 * Verifies again all that earlier runs verified: the evidence chain, and through its spans, which must
 * join from version 1 to the cursor, every entry with its time and actor. Gives them as it goes.
 */
export async function* walkHistory(
  journal: VerifiedJournal,
  reconciliation: ReconciliationTables,
  through: Position,
  pageSize: number,
): AsyncGenerator<Entry[]> {
  let link = BEFORE_EVIDENCE;
  let reached = GENESIS;
  for (let page; (page = await reconciliation.evidence(link.number, pageSize)).length > 0;) {
    for (const evidence of page) {
      const checked = checkEvidence(link, evidence);
      if (!checked.ok) throw broken(checked.reason);
      link = evidence;
      const run = checked.value;
      if (run === undefined) continue;

      const span = `versions ${run.from.version + 1} to ${run.to.version}`;
      if (!samePosition(run.from, reached)) throw broken(`the evidence has a hole before ${span}`);
      const seal = new Seal();
      for await (const entries of journal.walk(run.from, run.to, pageSize)) {
        seal.add(entries);
        yield entries;
      }
      if (seal.finish() !== run.seal) throw broken(`a time or an actor was changed in ${span}`);
      reached = run.to;
    }
  }
  if (reached.version < through.version) {
    throw broken(`the evidence ends at version ${reached.version}, short of the cursor`);
  }
}
