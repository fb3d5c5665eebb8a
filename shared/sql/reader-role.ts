import { ControlfeedError, type SourceDefinition } from '../feed/index.js';
import type { Database } from './database.js';
import type { Session } from './session.js';
import { text } from './row.js';
import { identifier, list, sql } from './statement.js';

/** Every table that the reconciler reads. */
function tablesOf({ table, tablePrefix }: SourceDefinition): string[] {
  const engine = [
    'outbox',
    'journal',
    'latest',
    'evidence',
    'replica',
    'cursor',
    'finding',
    'first_start',
  ];
  return [
    table.name,
    `${tablePrefix}_source_epoch`,
    ...engine.map((name) => `${tablePrefix}_control_${name}`),
  ];
}

/** Lets an existing role SELECT from a source's tables, and nothing more. On MySQL it is `user[@host]`. */
export async function grantReader(
  database: Database,
  definition: SourceDefinition,
  role: string,
): Promise<void> {
  if (!/^[\w.$%@:/-]{1,63}$/.test(role)) {
    throw new ControlfeedError('INVALID_INPUT', 'the role must be a plain name, or user@host');
  }
  const tables = tablesOf(definition).map(identifier);
  if (database.dialect.name === 'mysql') {
    const [user = '', host = '%'] = role.split('@');
    for (const table of tables) {
      await database.execute(
        sql`GRANT SELECT ON ${table} TO ${identifier(user)}@${identifier(host)}`,
      );
    }
    return;
  }

  const [row = {}] = await database.query(sql`SELECT current_schema() AS name`);
  await database.execute(
    sql`GRANT USAGE ON SCHEMA ${identifier(text(row, 'name'))} TO ${identifier(role)}`,
  );
  await database.execute(sql`GRANT SELECT ON ${list(tables)} TO ${identifier(role)}`);
  // A policy does nothing until row-level security is turned on, and then keeps every row in sight.
  const policy = `controlfeed_${role}`.slice(0, 63);
  for (const table of tablesOf(definition)) {
    const present = await database.query(sql`
      SELECT 1 FROM pg_policies
      WHERE schemaname = current_schema() AND tablename = ${table} AND policyname = ${policy}`);
    if (present.length > 0) continue;
    await database.transaction('write', (session) =>
      session.execute(sql`
        CREATE POLICY ${identifier(policy)} ON ${identifier(table)}
        FOR SELECT TO ${identifier(role)} USING (true)`),
    );
  }
}

/** A table of the source in which row-level security may be hiding rows from this session, in silence. */
export async function findVeiledTable(
  session: Session,
  definition: SourceDefinition,
): Promise<string | undefined> {
  if (session.dialect.name !== 'postgres') return undefined;
  const [row] = await session.query(sql`
    SELECT name FROM unnest(ARRAY[${list(tablesOf(definition))}]::text[]) AS name,
      LATERAL (
        SELECT bool_or(polpermissive AND shows_all) AS opened,
          bool_or(NOT polpermissive AND NOT shows_all) AS narrowed
        FROM pg_policy, LATERAL (SELECT pg_get_expr(polqual, polrelid) = 'true' AS shows_all) AS rule
        WHERE polrelid = quote_ident(name)::regclass AND polcmd IN ('*', 'r')
          AND EXISTS (
            SELECT FROM unnest(polroles) AS role
            WHERE CASE WHEN role = 0 THEN true ELSE pg_has_role(role, 'USAGE') END)
      ) AS policies
    WHERE row_security_active(quote_ident(name)) AND (opened IS NOT TRUE OR narrowed)`);
  return row && text(row, 'name');
}
