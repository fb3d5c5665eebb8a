import { parseJson } from '../base/index.js';
import { sha256 } from '../feed/index.js';
import type { Tables } from '../schema/index.js';
import { read, serverOf, sql, type Database } from '../sql/index.js';
import { claimSchema } from './claim.js';
import { assertWritable, inconsistent } from './journal-reads.js';
import type { Tenure } from './journal.js';

export async function readTenure(database: Database, tables: Tables): Promise<Tenure> {
  const { isReadOnly, databaseName } = database.dialect;
  // On one connection, so that both answers are of one server.
  const { row, server } = await database.hold(async (session) => {
    const [found] = await session.query(sql`
      SELECT epoch, term, lineage, superseded_by, origin,
        ${databaseName} AS database_name, ${isReadOnly} AS is_read_only
      FROM ${tables.head}`);
    if (found === undefined) throw inconsistent('the head row is missing');
    assertWritable(found);
    return { row: found, server: await serverOf(database).identify(session) };
  });
  const mark = parseJson(read.optionalText(row, 'superseded_by') ?? '');
  return {
    claim: {
      term: read.integer(row, 'term'),
      epoch: read.integer(row, 'epoch'),
      lineage: sha256(server.lineage).slice(0, 16),
      instance: sha256(server.instance).slice(0, 16),
      address: database.address,
    },
    recordedLineage: read.optionalText(row, 'lineage'),
    supersededBy: mark.ok ? claimSchema.safeParse(mark.value).data : undefined,
    secret: `${read.text(row, 'origin')}\n${read.text(row, 'database_name')}`,
  };
}
