import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { freePort } from '../../cli/local-servers/index.js';
import { diagnose } from '../../services/console/diagnosis/index.js';
import { Surveyor } from '../../services/console/survey.js';
import { subscribe } from '../../services/control-feed-subscriber/public.js';
import { defineSource, z, type SourceDefinition } from '../../shared/feed/public.js';
import { startSource, type Source } from '../../shared/publisher/public/source.js';
import { Settings } from '../../shared/runtime/settings.js';
import { BusinessTable } from '../../shared/table/index.js';
import { ACCESS, audit } from './audited.js';
import { scratchFile, type Env } from './command.js';
import type { DatabaseKind, TestDatabase } from './databases.js';
import { Endpoint } from './endpoint.js';
import { readJournal } from './oracle.js';
import { Site } from './site.js';
import { eventually } from './wait.js';

/** The source `things`, over the table `things`, keyed by `id` unless the options say otherwise. */
export function things(shape: z.ZodRawShape, options: any = {}): SourceDefinition<any, any> {
  const table = { name: 'things', ...options.table };
  return defineSource({ name: 'things', schema: z.object(shape), key: ['id'], ...options, table });
}

export interface RigOptions {
  env?: Env;
  databaseServerUrl?: string;
  /** Added to the database's URL. */
  query?: string;
}

/** A database with a table of the test's own, and the settings that lead to it. */
export async function thingsSite(kind: DatabaseKind, script: string, options: RigOptions = {}) {
  const port = await freePort();
  const service = new Endpoint(`http://127.0.0.1:${port}`);
  const site = await Site.create(kind, {
    databaseServerUrl: options.databaseServerUrl,
    env: { ...ACCESS, THINGS_URL: service.url, LOG_LEVEL: 'silent', ...options.env },
  });
  const { database, env } = site;
  env.THINGS_DATABASE_URL = database.url + (options.query ?? '');
  await database.script(script.replaceAll('$DATABASE', database.name));

  const follow = async (definition: SourceDefinition<any, any>) => {
    const replica = subscribe(definition, { env });
    onTestFinished(() => replica.close());
    await replica.ready();
    /** Every key that it has, once it is current. A withheld one is `'withheld'`. */
    const held = async (): Promise<Record<string, any>> => {
      await replica.sync({ timeoutMs: 30_000 });
      const withheld = replica.withheldKeys().map((key) => [key, 'withheld']);
      return Object.fromEntries([...replica.entries(), ...withheld]);
    };
    return { replica, held };
  };
  const status = () => service.ok('GET', '/feeds/things/resync');

  return {
    site,
    database,
    env,
    port,
    service,
    follow,
    status,
    journal: () => readJournal(database, 'things'),
    /** Waits until nothing is being read again. */
    settled: () =>
      eventually(async () => {
        const now = await status();
        expect(now.running).toBeUndefined();
        return now;
      }),
    async problems(definition: SourceDefinition) {
      const surveyor = new Surveyor([definition], new Settings(env));
      try {
        const { problems } = diagnose(await surveyor.survey());
        return problems.filter(({ source }) => source === 'things');
      } finally {
        await surveyor.close();
      }
    },
  };
}

export type ThingsSite = Awaited<ReturnType<typeof thingsSite>>;

/** A grant waits for every lock on the table, so it is made only once. */
const readers = new WeakMap<TestDatabase, { name: string; url: string }>();

/** A running source with a replica and a reconciler. The last two find the table as the source does. */
export async function serve(
  place: ThingsSite,
  definition: SourceDefinition<any, any>,
  port = place.port,
) {
  const { site, env, service, database } = place;
  const source: Source<any, any> = await startSource(definition, { env, port });
  onTestFinished(() => source.close());
  await source.ready();
  const { search } = new URL(env.THINGS_DATABASE_URL!);
  const auditor = await audit(site, definition, service, {
    query: search,
    granted: readers.get(database),
  });
  readers.set(database, auditor.reader);
  const { replica, held } = await place.follow(definition);

  /** Of the table alone. */
  const reconcile = async (options: { repairTables?: boolean; sweepKeys?: number } = {}) => {
    await source.head();
    const { findings, uncovered } = await auditor.run({
      full: options.sweepKeys === undefined,
      ...options,
    });
    expect(uncovered.filter(({ store }) => store === 'table')).toEqual([]);
    return findings.filter(({ store }) => store === 'table');
  };
  return {
    ...place,
    definition,
    source,
    replica,
    held,
    auditor,
    reconcile,
    repair: () => reconcile({ repairTables: true }),
    adopt: (id: string) => service.post(`/feeds/things/findings/${id}/adopt`),
    /** Another program's write, and its outbox row. */
    async announce(statement: string, op: string, key: string, record?: object) {
      const client = await database.begin();
      await client.query(statement);
      await client.query(
        'INSERT INTO things_control_outbox (op, record_key, record) VALUES (?, ?, ?)',
        [op, key, record && JSON.stringify(record)],
      );
      await client.query('COMMIT');
    },
    async resync(body: object = {}) {
      await service.ok('POST', '/feeds/things/resync', body);
      return (await place.settled()).last;
    },
    /** The keys that a walk meets, in order. */
    async pageThrough(limit: number) {
      const pool = auditor.target.database;
      const table = await BusinessTable.bind(pool, definition);
      const keys: string[] = [];
      let after: string | undefined;
      do {
        const page = await table.page(pool, after, limit);
        keys.push(...page.items.map(({ key }) => key));
        after = page.next;
      } while (after !== undefined);
      return keys;
    },
    stop: () => Promise.all([replica.close(), source.close(), auditor.target.database.close()]),
  };
}

export async function runningThings(
  kind: DatabaseKind,
  script: string,
  definition: SourceDefinition<any, any>,
  options?: RigOptions,
) {
  return serve(await thingsSite(kind, script, options), definition);
}

/** A module for `CONTROLFEED_SOURCES`, with `things` as one build of the package defines it. */
export function moduleOf(shape: string, build = '.') {
  const entry = pathToFileURL(resolve(build, 'dist/shared/feed/public.js')).href;
  return scratchFile(
    `import { defineSource, z } from '${entry}';
     export default defineSource({ name: 'things', schema: z.object(${shape}), key: ['id'], table: { name: 'things' } });`,
    'things.mjs',
  );
}
