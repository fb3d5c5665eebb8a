import fc from 'fast-check';
import { describe, onTestFinished, test, vi } from 'vitest';
import { DATABASES, TestDatabase, type DatabaseKind } from '../../support/databases.js';
import { ownServer } from '../../support/servers.js';
import { exerciseTriggers } from './exercise-triggers.js';
import { exercise, type Plan } from './exercise.js';
import { specimensFor, type Specimen } from './specimens.js';

const SEED = Number(process.env.TABLE_SEED ?? 1);
const TABLES = Number(process.env.TABLE_RUNS ?? 16);

const PROCESS_ZONES = ['UTC', 'America/New_York', 'Asia/Kathmandu', 'Pacific/Kiritimati'];

const SETTINGS: Record<DatabaseKind, Record<string, string[]>> = {
  postgres: {
    TimeZone: ["'America/New_York'", "'Asia/Kathmandu'", "'UTC'"],
    DateStyle: ["'SQL, DMY'", "'German'", "'Postgres, MDY'", "'ISO, YMD'"],
    IntervalStyle: ['sql_standard', 'iso_8601', 'postgres_verbose'],
    extra_float_digits: ['-15', '0', '3'],
    bytea_output: ['escape', 'hex'],
    array_nulls: ['off', 'on'],
    standard_conforming_strings: ['off', 'on'],
    client_encoding: ['LATIN1', 'UTF8'],
    xmloption: ['document', 'content'],
    default_transaction_isolation: ['serializable', "'read committed'"],
  },
  mariadb: {
    time_zone: ["'-05:00'", "'+05:45'", "'+00:00'"],
    sql_mode: ["''", "'ANSI,NO_BACKSLASH_ESCAPES'", "'TRADITIONAL'", "'PAD_CHAR_TO_FULL_LENGTH'"],
    sql_select_limit: ['1', 'DEFAULT'],
    sql_auto_is_null: ['1', '0'],
    div_precision_increment: ['0', '4'],
    lc_time_names: ["'de_DE'", "'en_US'"],
    character_set_results: ['latin1', 'utf8mb4'],
  },
};

function plans(specimens: Specimen[]) {
  const placeIn = ({ values }: Specimen) => fc.nat(values.length - 1);
  return fc
    .record({
      keys: fc.array(fc.constantFrom(...specimens.filter(({ isNoKey }) => !isNoKey)), {
        minLength: 1,
        maxLength: 3,
      }),
      columns: fc.array(fc.constantFrom(...specimens), { maxLength: 5 }),
      isIndexed: fc.boolean(),
      hasNulls: fc.boolean(),
    })
    .chain((table) => {
      const row = fc.tuple(
        ...table.keys.map(placeIn),
        ...table.columns.map((column) => fc.option(placeIn(column))),
      );
      const selector = (picks: (number | null)[]) => picks.slice(0, table.keys.length).join();
      return fc
        .uniqueArray(row, { minLength: 2, maxLength: 12, size: 'max', selector })
        .map((rows): Plan => ({ ...table, rows }));
    });
}

describe.each(DATABASES)('on %s', (kind) => {
  test(
    `${TABLES} generated tables are exact under any settings, with triggers too`,
    { timeout: TABLES * 20_000 },
    async () => {
      onTestFinished(() => void vi.unstubAllEnvs());
      // MariaDB has settings only for a whole server.
      const databaseServerUrl = kind === 'mariadb' ? (await ownServer(kind)).url : undefined;
      const mysql = await (await TestDatabase.create(kind, databaseServerUrl)).isMySql();
      const settings = fc.record(
        Object.fromEntries(
          Object.entries(SETTINGS[kind]).map(([name, values]) => [
            name,
            fc.constantFrom(...values),
          ]),
        ),
      );

      const cases = fc.tuple(
        plans(specimensFor(kind, mysql)),
        settings,
        fc.constantFrom(...PROCESS_ZONES),
      );
      for (const [plan, chosen, zone] of fc.sample(fc.noBias(cases), {
        seed: SEED,
        numRuns: TABLES,
      })) {
        vi.stubEnv('TZ', zone);
        const statements = Object.entries(chosen).map(([name, value]) =>
          kind === 'postgres'
            ? `ALTER DATABASE $DATABASE SET ${name} = ${value};`
            : `SET GLOBAL ${name} = ${value};`,
        );
        const setUp = [
          kind,
          { ...plan, settings: statements.join('\n') },
          { databaseServerUrl },
        ] as const;
        await exercise(...setUp)
          .then(() => exerciseTriggers(...setUp))
          .catch((error: unknown) => {
            const types = [plan.keys, plan.columns].map((specimens) =>
              specimens.map(({ type }) => type),
            );
            console.error(
              JSON.stringify({
                seed: SEED,
                zone,
                ...chosen,
                ...plan,
                keys: types[0],
                columns: types[1],
              }),
            );
            throw error;
          });
      }
    },
  );
});
