/** Programs that are installed together. */
export interface Suite {
  readonly title: string;
  /** The setting that names a folder to take them from. */
  readonly setting: string;
  readonly server: ProgramName;
  /** Where packages put them, besides PATH. A `*` stands for a version. */
  readonly folders: readonly string[];
  /** What to unpack: no more than the programs need. */
  readonly debianPackages: readonly string[];
  /** What a user would install. */
  readonly installPackage: string;
  readonly homebrewFormula: string;
}

const homebrew = (formula: string): string[] =>
  ['/opt/homebrew', '/usr/local', '/home/linuxbrew/.linuxbrew'].flatMap((prefix) => [
    `${prefix}/opt/${formula}/bin`,
    `${prefix}/opt/${formula}@*/bin`,
  ]);

const SYSTEM_FOLDERS = ['/usr/local/sbin', '/usr/local/bin', '/usr/sbin', '/usr/bin'];

export type SuiteName = 'nats' | 'postgres' | 'mariadb' | 'pgbouncer';

export const SUITES: Record<SuiteName, Suite> = {
  nats: {
    title: 'NATS',
    setting: 'CONTROLFEED_NATS_BIN',
    server: 'nats-server',
    folders: [...SYSTEM_FOLDERS, ...homebrew('nats-server')],
    debianPackages: ['nats-server'],
    installPackage: 'nats-server',
    homebrewFormula: 'nats-server',
  },
  postgres: {
    title: 'PostgreSQL',
    setting: 'CONTROLFEED_POSTGRES_BIN',
    server: 'postgres',
    folders: ['/usr/lib/postgresql/*/bin', '/usr/pgsql-*/bin', ...homebrew('postgresql')],
    debianPackages: ['postgresql-*', 'postgresql-client-*'],
    installPackage: 'postgresql',
    homebrewFormula: 'postgresql',
  },
  mariadb: {
    title: 'MariaDB',
    setting: 'CONTROLFEED_MARIADB_BIN',
    server: 'mariadbd',
    folders: [...SYSTEM_FOLDERS, ...homebrew('mariadb')],
    debianPackages: ['mariadb-server-core', 'mariadb-client-core', 'mariadb-client'],
    installPackage: 'mariadb-server',
    homebrewFormula: 'mariadb',
  },
  pgbouncer: {
    title: 'PgBouncer',
    setting: 'CONTROLFEED_PGBOUNCER_BIN',
    server: 'pgbouncer',
    folders: [...SYSTEM_FOLDERS, ...homebrew('pgbouncer')],
    debianPackages: ['pgbouncer'],
    installPackage: 'pgbouncer',
    homebrewFormula: 'pgbouncer',
  },
};

export type ProgramName =
  | 'nats-server'
  | 'postgres'
  | 'initdb'
  | 'psql'
  | 'pg_dump'
  | 'mariadbd'
  | 'mariadb'
  | 'mariadb-dump'
  | 'pgbouncer';

export const PROGRAMS: Record<ProgramName, { suite: SuiteName; mysqlName?: string }> = {
  'nats-server': { suite: 'nats' },
  postgres: { suite: 'postgres' },
  initdb: { suite: 'postgres' },
  psql: { suite: 'postgres' },
  pg_dump: { suite: 'postgres' },
  mariadbd: { suite: 'mariadb', mysqlName: 'mysqld' },
  mariadb: { suite: 'mariadb', mysqlName: 'mysql' },
  'mariadb-dump': { suite: 'mariadb', mysqlName: 'mysqldump' },
  pgbouncer: { suite: 'pgbouncer' },
};
