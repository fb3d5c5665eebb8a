import { randomUUID } from 'node:crypto';
import pg from 'pg';
import {
  DatabaseSetup,
  getDisabledLogger,
  initializeMessageStorage,
  initializeReplicationMessageListener,
} from 'pg-transactional-outbox';
import { columnsOf, CREATE_STOCKS, INSERT_STOCKS } from './stocks.js';

/** The replication listener, one message at a time, without its two optional retry protections. */
export async function open({ connectionString, publish }) {
  const pool = new pg.Pool({ connectionString });
  const { pathname, username } = new URL(connectionString);
  const database = pathname.slice(1);
  const setup = {
    outboxOrInbox: 'outbox',
    database,
    schema: 'public',
    table: 'outbox',
    listenerRole: username,
    publication: 'outbox',
    replicationSlot: database,
  };
  await pool.query(CREATE_STOCKS);
  await pool.query(DatabaseSetup.dropAndCreateTable(setup));
  await pool.query(DatabaseSetup.setupReplicationCore(setup));
  await pool.query("SELECT pg_create_logical_replication_slot($1, 'pgoutput')", [database]);

  const config = {
    outboxOrInbox: 'outbox',
    dbListenerConfig: { connectionString },
    settings: {
      dbSchema: 'public',
      dbTable: 'outbox',
      dbPublication: 'outbox',
      dbReplicationSlot: database,
      enableMaxAttemptsProtection: false,
      enablePoisonousMessageProtection: false,
      messageCleanupIntervalInMs: 0,
    },
  };
  const store = initializeMessageStorage(config, getDisabledLogger());
  return {
    async start() {
      const handler = { handle: async ({ payload }) => void (await publish(payload)) };
      initializeReplicationMessageListener(config, handler, getDisabledLogger());
    },
    async write(records) {
      const client = await pool.connect();
      await client.query('BEGIN');
      await client.query({ name: 'stocks', text: INSERT_STOCKS, values: columnsOf(records) });
      for (const payload of records) {
        const about = { aggregateType: 'stock', aggregateId: payload.ticker, messageType: 'put' };
        await store({ id: randomUUID(), ...about, payload }, client);
      }
      await client.query('COMMIT');
      client.release();
    },
  };
}
