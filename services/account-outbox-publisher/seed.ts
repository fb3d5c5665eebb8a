import { tablesOf } from '../../shared/schema/index.js';
import { account, type Account } from '../../shared/sources/index.js';
import { read, sql, type Database } from '../../shared/sql/index.js';
import { AccountUsers, type AccountUser } from './account-users.js';

export const SEED_ACCOUNTS: readonly Account[] = [
  { accountId: 10031, displayName: 'Internal Trading Book' },
  { accountId: 11413, displayName: 'Private Clients Fund TTXX' },
  { accountId: 22214, displayName: 'Test Account 20' },
  { accountId: 42422, displayName: 'Algo Execution Partners' },
  { accountId: 44044, displayName: 'Trading Account 1' },
  { accountId: 52355, displayName: 'Big Corporate Fund' },
  { accountId: 62654, displayName: 'Hedge Fund TXY1' },
];

const SEED_USERS: readonly AccountUser[] = [
  { accountId: 10031, username: 'sample-user-1' },
  { accountId: 22214, username: 'sample-user-1' },
  { accountId: 22214, username: 'sample-user-2' },
  { accountId: 44044, username: 'sample-user-3' },
];

/** Only for accounts that the seed itself made. A real one with the same id must gain no user. */
export async function seedUsers(database: Database): Promise<void> {
  const users = new AccountUsers(database);
  for (const user of SEED_USERS) {
    const [first] = await database.query(sql`
      SELECT actor FROM ${tablesOf(account).journal}
      WHERE record_key = ${String(user.accountId)} ORDER BY version LIMIT 1`);
    if (first !== undefined && read.text(first, 'actor') === 'seed') await users.add(user);
  }
}
