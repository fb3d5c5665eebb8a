/** TraderX's tables and streams, and a model of its two publishers. None of its own code runs here. */
import { streamOf } from '../support/broker.js';
import { runCommand, type Env } from '../support/command.js';
import type { TestDatabase } from '../support/databases.js';
import { sha256 } from '../support/oracle.js';
import { Site } from '../support/site.js';

export const FEEDS = {
  account: {
    prefix: 'account',
    path: '/account/control-snapshot',
    table: 'accounts',
    columns: ['id', 'displayname'],
    outboxColumns: ['account_id', 'display_name'],
    inSnapshot: ['id', 'displayName'],
    inDelta: ['accountId', 'displayName'],
  },
  security: {
    prefix: 'stocks',
    path: '/stocks/control-snapshot',
    table: 'stocks',
    columns: ['ticker', 'company_name'],
    outboxColumns: ['ticker', 'company_name'],
    inSnapshot: ['ticker', 'companyName'],
    inDelta: ['ticker', 'companyName'],
  },
} as const;
export type FeedName = keyof typeof FEEDS;

const outboxOf = (prefix: string, columns: string) => `
  CREATE TABLE ${prefix}_control_outbox (
    version BIGINT AUTO_INCREMENT PRIMARY KEY, ${columns},
    published BOOLEAN NOT NULL DEFAULT FALSE, created_at TIMESTAMP NOT NULL);
  CREATE TABLE ${prefix}_source_epoch (epoch BIGINT NOT NULL);`;

export const oldSchema = (charset = 'utf8mb4') => `
  ALTER DATABASE CHARACTER SET ${charset};
  CREATE TABLE accounts (id INTEGER PRIMARY KEY, displayname VARCHAR(50));
  CREATE SEQUENCE accounts_seq START WITH 65000;
  CREATE TABLE accountusers (
    accountid INTEGER REFERENCES accounts (id), username VARCHAR(15), PRIMARY KEY (accountid, username));
  CREATE TABLE trades (id VARCHAR(50) PRIMARY KEY, accountid INTEGER REFERENCES accounts (id));
  CREATE TABLE stocks (ticker VARCHAR(16) PRIMARY KEY, company_name VARCHAR(120));
  ${outboxOf('account', 'account_id INTEGER NOT NULL, display_name VARCHAR(50)')}
  ${outboxOf('stocks', 'ticker VARCHAR(16) NOT NULL, company_name VARCHAR(120)')}`;

/** One account has the id of a sample, and the account epoch has several rows where the other has none. */
export const OLD_ROWS = `
  INSERT INTO account_source_epoch VALUES (4), (2), (4);
  INSERT INTO accounts VALUES (22214, 'Real book'), (9, NULL), (NEXTVAL(accounts_seq), 'Société');
  INSERT INTO accountusers VALUES (65000, 'user02'), (65000, 'user01');
  INSERT INTO trades VALUES ('T-1', 22214);
  INSERT INTO stocks VALUES ('IBM', 'Big Blue'), ('BRK.B', 'Berkshire'), ('NONAME', NULL);`;

export async function tableOf(database: TestDatabase, feed: FeedName) {
  const { table, columns } = FEEDS[feed];
  const rows = await database.query(`SELECT * FROM ${table} ORDER BY ${columns[0]}`);
  return new Map<string, string>(rows.map((r) => [String(r[columns[0]]), r[columns[1]] ?? '']));
}

async function oldPublisher(site: Site, name: FeedName) {
  const { database } = site;
  const { prefix, table, columns, outboxColumns, inDelta, inSnapshot } = FEEDS[name];
  const outbox = `${prefix}_control_outbox`;
  const stream = await streamOf(site, name);
  await stream.manager.streams.add({ name: stream.name, subjects: [stream.subject] });
  const epoch = async (): Promise<number> =>
    (await database.query(`SELECT epoch FROM ${prefix}_source_epoch LIMIT 1`))[0]?.epoch ?? 1;

  return {
    stream,
    async write(key: string | number, value: string) {
      const client = await database.begin();
      try {
        await client.query(
          `INSERT INTO ${table} VALUES (?, ?) ON DUPLICATE KEY UPDATE ${columns[1]} = ?`,
          [key, value, value],
        );
        await client.query(
          `INSERT INTO ${outbox} (${outboxColumns.join()}, created_at) VALUES (?, ?, NOW())`,
          [key, value],
        );
        await client.query('COMMIT');
      } finally {
        await client.end();
      }
    },
    async publish() {
      for (const row of await database.query(`SELECT * FROM ${outbox} WHERE NOT published`)) {
        await stream.publish({
          epoch: await epoch(),
          version: row.version,
          [inDelta[0]]: row[outboxColumns[0]],
          [inDelta[1]]: row[outboxColumns[1]],
        });
        await database.query(`UPDATE ${outbox} SET published = TRUE WHERE version = ?`, [
          row.version,
        ]);
      }
    },
    async snapshot() {
      const [{ version }] = await database.query(
        `SELECT MAX(version) AS version FROM ${outbox} WHERE published`,
      );
      const rows = [...(await tableOf(database, name))];
      return {
        sourceEpoch: await epoch(),
        watermark: version ?? 0,
        count: rows.length,
        checksum: `sha256:${sha256(rows.map(([key, value]) => `${key}:${value};`).join(''))}`,
        records: rows.map(([key, value]) => ({ [inSnapshot[0]]: key, [inSnapshot[1]]: value })),
      };
    },
  };
}

/** A site where TraderX has run: it has rows, and a delta on each stream. */
export async function oldSite({ env = {}, charset = 'utf8mb4', rows = '' }: OldSiteOptions = {}) {
  const site = await Site.create('mariadb', { env });
  await site.database.script(oldSchema(charset) + OLD_ROWS + rows);
  const old = {
    account: await oldPublisher(site, 'account'),
    security: await oldPublisher(site, 'security'),
  };
  await old.account.write(100, 'Published');
  await old.security.write('MSFT', 'Published');
  await Promise.all([old.account.publish(), old.security.publish()]);

  const migrate = (...flags: string[]) => runCommand(['migrate', ...flags], site.env);
  const takeOver = async () => {
    const result = await migrate('--from-traderx');
    if (result.code !== 0) throw new Error(result.stderr);
    return result;
  };
  return { site, database: site.database, old, migrate, takeOver };
}

interface OldSiteOptions {
  env?: Env;
  charset?: string;
  rows?: string;
}
