import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import type { SnapshotRow } from '../../../shared/feed/index.js';
import type { Journal } from '../../../shared/journal/journal.js';
import { SqlLatestStore } from '../../../shared/journal/latest/sql-store.js';
import { addUp, sumOf } from '../../../shared/journal/latest/sum.js';
import { SqlJournal } from '../../../shared/journal/sql-journal.js';
import { migrateSource } from '../../../shared/schema/index.js';
import { tablesOf, type Tables } from '../../../shared/schema/tables.js';
import { security } from '../../../shared/sources/index.js';
import { Database, identifier, sql } from '../../../shared/sql/index.js';
import { sharedUrl } from '../../support/servers.js';
import { SimulatedJournal } from '../model/journal.js';
import { freeRunning } from './free-running.js';
import * as model from '../model/database.js';

/** A `Journal`, and what a test needs to do around it. */
export interface JournalRig {
  readonly journal: Journal;
  /** As a writer would, in a transaction that is left open. */
  readonly insert: (...rows: model.NewRow[]) => Promise<OpenTransaction>;
  readonly latest: () => Promise<SnapshotRow<string>[]>;
  readonly sleep: (delayMs: number) => Promise<void>;
}

interface OpenTransaction {
  commit(): Promise<void>;
  rollBack(): Promise<void>;
}

export async function simulatedJournal(): Promise<JournalRig> {
  const { timeline, network, client, sleep } = freeRunning();
  const database = new model.Database(timeline, model.emptyTables('simulated'));
  return {
    journal: new SimulatedJournal(network.link(client, 'database'), database),
    async insert(...rows) {
      const transaction = database.begin();
      for (const row of rows) transaction.insert(row);
      return {
        commit: async () => transaction.commit(),
        rollBack: async () => transaction.rollBack(),
      };
    },
    latest: async () => database.latest(),
    sleep,
  };
}

export async function realJournal(kind: 'postgres' | 'mariadb'): Promise<JournalRig> {
  const database = await newDatabase(new URL(sharedUrl(kind)));
  const tables = tablesOf(security);
  await migrateSource(database, security);
  await database.execute(sql`UPDATE ${tables.firstStart} SET finished = TRUE`);
  return {
    journal: new SqlJournal(database, security),
    insert: (...rows) => insert(database, tables, rows),
    latest: () => readLatest(database, tables),
    sleep,
  };
}

async function newDatabase(serverUrl: URL): Promise<Database> {
  const name = `contract_${randomBytes(6).toString('hex')}`;
  const server = new Database(serverUrl);
  const database = new Database(new URL(`/${name}`, serverUrl));
  onTestFinished(async () => {
    await database.close();
    await server.close();
  });
  await server.hold((session) => session.execute(sql`CREATE DATABASE ${identifier(name)}`), 60_000);
  return database;
}

function insert(
  database: Database,
  tables: Tables,
  rows: model.NewRow[],
): Promise<OpenTransaction> {
  return new Promise((resolve, reject) => {
    const ended: Promise<void> = database.transaction('write', async (session) => {
      for (const { op, key, record = null, actor } of rows) {
        await session.execute(sql`
          INSERT INTO ${tables.outbox} (op, record_key, record, actor)
          VALUES (${op}, ${key}, ${record}, ${actor})`);
      }
      await new Promise<void>((finish, abandon) =>
        resolve({
          commit() {
            finish();
            return ended;
          },
          rollBack() {
            abandon(new Error('the writer rolled back'));
            return ended.catch(() => undefined);
          },
        }),
      );
    });
    ended.catch(reject);
  });
}

function readLatest(database: Database, tables: Tables): Promise<SnapshotRow<string>[]> {
  return new SqlLatestStore(database, tables).read(async (view) => {
    const rows: SnapshotRow<string>[] = [];
    for await (const page of view.stored()) rows.push(...page);
    expect(addUp(view.runningSum, view.sumOffset!)).toBe(sumOf(rows));
    return rows;
  });
}
