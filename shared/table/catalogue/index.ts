import { ControlfeedError, hasCode } from '../../base/index.js';
import type { Session } from '../../sql/index.js';
import type { Dependent, TableDescription } from './description.js';
import * as mysql from './mysql.js';
import * as postgres from './postgres.js';

const CATALOGUES = { postgres, mysql };

/** Throws `DATABASE_NOT_MIGRATED` while there is no such table. */
export function describeTable(session: Session, name: string): Promise<TableDescription> {
  return CATALOGUES[session.dialect.name].describe(session, name).catch((error: unknown) => {
    if (!hasCode(error, 'DATABASE_NOT_MIGRATED')) throw error;
    const message = `there is no table ${name}; create it, or if the definition has migrations, run \`controlfeed migrate\``;
    throw new ControlfeedError(error.code, message, { cause: error });
  });
}

export function dependentsOf(session: Session, name: string): Promise<Dependent[]> {
  return CATALOGUES[session.dialect.name].dependentsOf(session, name);
}
