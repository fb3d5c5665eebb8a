import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { promisify } from 'node:util';
import mysql from 'mysql2/promise';
import pg from 'pg';
import { onTestFinished } from 'vitest';
import { locateProgram, type ProgramName } from '../../cli/local-servers/index.js';
import { sharedUrl } from './servers.js';

export const DATABASES = ['postgres', 'mariadb'] as const;
export type DatabaseKind = (typeof DATABASES)[number];

/** Another program's connection: a bare driver, with none of the product's code. */
export interface Client {
  /** `?` marks a value. A statement that returns no rows gives `[{ affected }]`. */
  query(text: string, values?: unknown[]): Promise<any[]>;
  end(): Promise<void>;
}

export async function openClient(url: string): Promise<Client> {
  if (url.startsWith('postgres')) {
    const client = new pg.Client(url).on('error', () => undefined);
    await client.connect();
    return {
      async query(text, values) {
        let n = 0;
        const result = await client.query(
          values ? text.replace(/\?/g, () => `$${++n}`) : text,
          values,
        );
        return result.fields.length > 0 ? result.rows : [{ affected: result.rowCount }];
      },
      end: () => client.end(),
    };
  }
  const client = await mysql.createConnection({
    uri: url,
    charset: 'utf8mb4',
    allowPublicKeyRetrieval: true,
  });
  client.on('error', () => undefined);
  return {
    async query(text, values) {
      const [result] = await client.query(text, values);
      return Array.isArray(result) ? result : [{ affected: result.affectedRows }];
    },
    end: async () => client.destroy(),
  };
}

/** A database of the test's own, on the shared server or another. */
export class TestDatabase {
  readonly url: string;

  private constructor(
    readonly kind: DatabaseKind,
    private readonly serverUrl: string,
    readonly name = `test_${randomBytes(6).toString('hex')}`,
  ) {
    this.url = Object.assign(new URL(serverUrl), { pathname: `/${this.name}` }).href;
  }

  static async create(kind: DatabaseKind, serverUrl = sharedUrl(kind)) {
    const database = new TestDatabase(kind, serverUrl);
    await once(serverUrl, `CREATE DATABASE ${database.name}`);
    // Even an empty one takes 8 MB, and a suite makes hundreds. A test's own server goes whole.
    if (serverUrl === sharedUrl('postgres')) {
      onTestFinished(async () => {
        await once(serverUrl, `DROP DATABASE IF EXISTS ${database.name} WITH (FORCE)`);
      });
    }
    return database;
  }

  /** Its copy on a standby. */
  on(serverUrl: string) {
    return new TestDatabase(this.kind, serverUrl, this.name);
  }

  query(text: string, values?: unknown[]) {
    return once(this.url, text, values);
  }

  async count(from: string) {
    return Number((await this.query(`SELECT COUNT(*) AS n FROM ${from}`))[0].n);
  }

  async connect() {
    const client = await openClient(this.url);
    onTestFinished(() => client.end());
    return client;
  }

  async begin() {
    const client = await this.connect();
    await client.query('BEGIN');
    return client;
  }

  /** The table of the server's threads. MySQL cannot read the usual one while any test's statement has an emoji. */
  async processList() {
    return `${(await this.isMySql()) ? 'performance' : 'information'}_schema.processlist`;
  }

  /** How many statements in this database are waiting for a row lock. */
  async lockWaiters() {
    return this.count(
      this.kind === 'postgres'
        ? `pg_stat_activity WHERE datname = '${this.name}' AND wait_event_type = 'Lock'`
        : // InnoDB's own view is a cache that frequent reads keep from being refreshed.
          `${await this.processList()} WHERE db = '${this.name}' AND id <> CONNECTION_ID()
             AND command = 'Query' AND time >= 1`,
    );
  }

  /** Runs a script through `psql` or `mariadb`. */
  async script(text: string) {
    if (this.kind === 'postgres') await this.run('psql', ['-Xq', '-v', 'ON_ERROR_STOP=1'], text);
    else await this.run('mariadb', [], text);
  }

  async isMySql() {
    if (this.kind !== 'mariadb') return false;
    return !(await this.query('SELECT VERSION() AS v'))[0].v.includes('MariaDB');
  }

  /** MariaDB dumps a default that is a function without the brackets that MySQL demands. */
  async loadFixture(dump: string) {
    const bareDefault = /^( +`\w+` .* DEFAULT )(\w+\(.*\)),$/gm;
    await this.script((await this.isMySql()) ? dump.replace(bareDefault, '$1($2),') : dump);
  }

  /** Takes a dump with the database's own tool. */
  async backUp() {
    const gtids = (await this.isMySql()) ? ['--set-gtid-purged=OFF'] : [];
    return this.kind === 'postgres'
      ? this.run('pg_dump', ['--clean', '--if-exists'])
      : this.run('mariadb-dump', ['--single-transaction', '--skip-add-locks', ...gtids]);
  }

  /** Loads a dump over what is there, under whoever is connected. */
  async restore(dump: string) {
    if (this.kind === 'mariadb') return this.script(dump);
    // With every table locked in the readers' own order, the dump cannot deadlock with them.
    const tables = await this.query(
      `SELECT tablename FROM pg_tables WHERE schemaname = 'public'
       ORDER BY tablename NOT LIKE '%source_epoch', tablename`,
    );
    const lock = `DO $$ BEGIN LOOP BEGIN
        LOCK ${tables.map((table) => table.tablename).join(', ')} NOWAIT; EXIT;
      EXCEPTION WHEN lock_not_available THEN PERFORM pg_sleep(0.002); END; END LOOP; END $$;`;
    return this.script(`BEGIN; ${lock}\n${dump}\nCOMMIT;`);
  }

  async recreateEmpty() {
    const force = this.kind === 'postgres' ? 'WITH (FORCE)' : '';
    await once(this.serverUrl, `DROP DATABASE ${this.name} ${force}`);
    await once(this.serverUrl, `CREATE DATABASE ${this.name}`);
  }

  private async run(name: ProgramName, flags: string[], input?: string) {
    const { path, args, env } = await this.commandFor(name, flags);
    const running = promisify(execFile)(path, args, { env, maxBuffer: 2 ** 28 });
    running.child.stdin?.end(input);
    return (await running).stdout;
  }

  commandFor(name: ProgramName, flags: string[]) {
    return clientCommand(name, this.url, flags);
  }
}

/** Finding a program starts four others, and a test file may run hundreds of scripts. */
const located = new Map<ProgramName, ReturnType<typeof locateProgram>>();

/** How to run one of a database's own programs against it. */
export async function clientCommand(name: ProgramName, url: string, flags: string[]) {
  if (!located.has(name)) located.set(name, locateProgram(name, { env: { ...process.env } }));
  const { path, env } = await located.get(name)!;
  const { hostname, port, username, password, pathname } = new URL(url);
  const args = url.startsWith('postgres')
    ? [...flags, url]
    : ['--no-defaults', '--default-character-set=utf8mb4', ...flags]
        .concat(`--host=${hostname}`, `--port=${port}`, `--user=${username}`)
        .concat(pathname.slice(1));
  return { path, args, env: { ...env, MYSQL_PWD: password } };
}

async function once(url: string, text: string, values?: unknown[]) {
  const client = await openClient(url);
  try {
    return await client.query(text, values);
  } finally {
    await client.end();
  }
}
