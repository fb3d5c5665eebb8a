import { inOrder } from '../../base/index.js';
import { many, read, sql, type Statement, type Transaction } from '../../sql/index.js';

/**
 * The texts that a type takes, in one round trip however many it refuses. A block of code has no parameters,
 * so they go in and out through settings that end with the session's transaction.
 */
export async function valuesAmong(
  session: Transaction,
  type: Statement,
  texts: readonly string[],
): Promise<string[]> {
  const [, , rows] = await inOrder([
    session.query(sql`
      SELECT set_config('controlfeed.type', ${type.render(session.dialect).text}, true),
        set_config('controlfeed.texts', ${many(texts)}::text[]::text, true)`),
    session.execute(sql`
      DO $$ DECLARE one text; taken text[] := '{}'; BEGIN
        FOREACH one IN ARRAY current_setting('controlfeed.texts')::text[] LOOP
          BEGIN
            EXECUTE 'SELECT $1::' || current_setting('controlfeed.type') USING one;
            taken := taken || one;
          EXCEPTION WHEN OTHERS THEN NULL;
          END;
        END LOOP;
        PERFORM set_config('controlfeed.texts', taken::text, true);
      END $$`),
    session.query(sql`SELECT unnest(current_setting('controlfeed.texts')::text[]) AS value`),
  ]);
  return rows.map((row) => read.text(row, 'value'));
}
