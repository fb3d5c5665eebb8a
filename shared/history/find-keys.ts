/** From a key as someone types it to the keys that the source has, or once had. */
import { compareKeys, keyFault, type FoundKeys } from '../feed/index.js';
import type { Tables } from '../schema/index.js';
import { list, read, sql, type Session } from '../sql/index.js';

/** People take one for another, as in BRK.B, BRK-B and BRK/B. */
const MARKS = ['.', '-', '/', '_', ' '];
const MAX_PREFIXES = 16;
const MAX_LONGER = 20;

/** Of the spellings, the first that is a key wins. Failing that, neither case nor marks count. */
export async function findKeys(
  session: Session,
  tables: Tables,
  spellings: readonly string[],
): Promise<FoundKeys> {
  const usable = [...new Set(spellings)].filter((key) => keyFault(key) === undefined);
  const begun = await keysFrom(session, tables, usable, 1);
  const exact = usable.find((key) => begun.includes(key));
  if (exact !== undefined) return { keys: [exact], longer: [] };

  const prefixes: string[] = [];
  for (const spelling of usable) prefixes.push(...(await prefixesLike(session, tables, spelling)));
  const found = await keysFrom(session, tables, [...new Set(prefixes)], MAX_LONGER);
  return {
    keys: found.filter((key) => prefixes.includes(key)),
    longer: found.filter((key) => !prefixes.includes(key)).slice(0, MAX_LONGER),
  };
}

/** It follows the index a character at a time, so a source of millions costs no more than a small one. */
async function prefixesLike(session: Session, tables: Tables, text: string): Promise<string[]> {
  let prefixes = [''];
  for (const character of text) {
    const forms = MARKS.includes(character)
      ? MARKS
      : [...new Set([character, character.toUpperCase(), character.toLowerCase()])];
    const longer = prefixes.flatMap((prefix) => forms.map((form) => prefix + form));
    // With one form there is no choice to narrow.
    const keys = forms.length === 1 ? longer : await keysFrom(session, tables, longer, 1);
    prefixes = longer
      .filter((one) => keys.some((key) => key.startsWith(one)))
      .slice(0, MAX_PREFIXES);
  }
  return prefixes;
}

/** The first few keys that begin with each prefix. */
async function keysFrom(
  session: Session,
  { latest }: Tables,
  prefixes: readonly string[],
  limit: number,
): Promise<string[]> {
  if (prefixes.length === 0) return [];
  const reads = prefixes.map(
    (prefix) =>
      sql`(SELECT record_key FROM ${latest} WHERE record_key >= ${prefix} ORDER BY record_key LIMIT ${limit})`,
  );
  const rows = await session.query(list(reads, ' UNION '));
  return rows
    .map((row) => read.text(row, 'record_key'))
    .filter((key) => prefixes.some((prefix) => key.startsWith(prefix)))
    .sort(compareKeys);
}
