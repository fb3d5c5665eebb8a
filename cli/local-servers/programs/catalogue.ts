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

export type ProgramName = keyof typeof SUITE_OF;

export const SUITE_OF = {
  'nats-server': 'nats',
  postgres: 'postgres',
  initdb: 'postgres',
  psql: 'postgres',
  pg_dump: 'postgres',
  mariadbd: 'mariadb',
  mariadb: 'mariadb',
  'mariadb-dump': 'mariadb',
  pgbouncer: 'pgbouncer',
} satisfies Record<string, SuiteName>;

/** The names that a program goes by: its own, and then MySQL's for the same thing. */
export function namesOf(name: ProgramName): string[] {
  return [...new Set([name, name.replace(/^mariadb-?/, 'mysql')])];
}
