/** Each way to get a table into memory. A process does one, so that its heap holds nothing else. */
import { deepStrictEqual, strictEqual } from 'node:assert';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { connect } from 'nats';
import pg from 'pg';
import { subscribe, type SubscribeOptions } from '../../services/control-feed-subscriber/public.js';
import type { RecordOf } from '../../shared/feed/public.js';
import { security } from '../../shared/sources/public.js';
import { median, secondsOf, stock } from '../rig/figures.js';
import { serve } from '../rig/worker.js';

/** The replica must go on probing, or a long loop would take it past its bound. */
const READS_A_TURN = 10_000;

type Security = RecordOf<typeof security>;

interface Table {
  readonly size: number;
  withheldKeys?(): string[];
  ready?(): Promise<void>;
  get(key: string): { readonly companyName: string } | undefined;
}

function heapBytes() {
  // Buffers are freed only after the collection that finds them dead.
  for (let n = 0; n < 2; n++) gc!();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

/** The table must hold every stock, or one in so many. */
async function measure(count: number, load: () => Promise<Table>, oneIn = 1) {
  const before = heapBytes();
  let table!: Table;
  const seconds = await secondsOf(async () => (table = await load()));
  // A replica cannot say this before it has checked each record.
  const checkSeconds = await secondsOf(async () =>
    deepStrictEqual(table.withheldKeys?.() ?? [], []),
  );
  const megabytes = (heapBytes() - before) / 1e6;
  await table.ready?.();
  strictEqual(table.size, count / oneIn);
  for (let n = 0; n < count; n += oneIn) {
    if (n % READS_A_TURN === 0) await nextTurn();
    strictEqual(table.get(stock(n).ticker)?.companyName, stock(n).companyName);
  }
  return { rate: count / seconds, checkedRate: count / (seconds + checkSeconds), megabytes };
}

async function replica(options: SubscribeOptions<Security> = {}) {
  const loaded = subscribe(security, options);
  await loaded.ready({ timeoutMs: 600_000 });
  return loaded;
}

async function select() {
  const client = new pg.Client(process.env.REFDATA_DATABASE_URL);
  await client.connect();
  const { rows } = await client.query('SELECT ticker, company_name AS "companyName" FROM stocks');
  await client.end();
  const map = new Map<string, any>();
  for (const record of rows) map.set(record.ticker, record);
  return map;
}

async function openBucket(name: string) {
  const connection = await connect({ servers: process.env.NATS_ADDRESS, noAsyncTraces: true });
  return connection.jetstream({ timeout: 60_000 }).views.kv(name);
}

serve({
  replica: (count: number) => measure(count, replica),
  filtered: (count: number) =>
    measure(count, () => replica({ where: ({ ticker }) => ticker.endsWith('0') }), 10),
  warm: (count: number, cacheDir: string) => measure(count, () => replica({ cacheDir })),
  save: async (cacheDir: string) => (await replica({ cacheDir })).close(),
  select: (count: number) => measure(count, select),

  async fillBucket(name: string, count: number) {
    const bucket = await openBucket(name);
    for (let at = 0; at < count; at += 1000) {
      const batch = Array.from({ length: Math.min(1000, count - at) }, (_, n) => stock(at + n));
      await Promise.all(batch.map((record) => bucket.put(record.ticker, JSON.stringify(record))));
    }
  },

  watch: (count: number, name: string) =>
    measure(count, async () => {
      const map = new Map<string, any>();
      for await (const entry of await (await openBucket(name)).watch()) {
        if (map.set(entry.key, entry.json()).size === count) break;
      }
      return map;
    }),

  async selectJournal(count: number) {
    const client = new pg.Client(process.env.REFDATA_DATABASE_URL);
    await client.connect();
    return secondsOf(async () => {
      strictEqual(
        (await client.query('SELECT * FROM stocks_control_journal ORDER BY version')).rowCount,
        count,
      );
    });
  },

  /**
   * Nanoseconds for one look-up of a random key among so many that are spread over the table, reading a field of what it finds. In a plain loop the
   * processor overlaps several. With `chained`, each key waits for the last answer, so that it cannot.
   */
  async lookUp(count: number, distinct: number, chained: boolean) {
    const [ours, map] = [await replica(), await select()];
    const pool = Array.from({ length: distinct }, (_, n) => stock(n * (count / distinct)).ticker);
    const keys = Array.from({ length: 1 << 18 }, () => pool[Math.floor(Math.random() * distinct)]!);
    // Separate functions, so that each call site sees one kind of table, as it would in a gateway.
    const overlapping = [
      () => {
        let sum = 0;
        for (const key of keys) sum += ours.get(key)!.companyName.length;
        return sum;
      },
      () => {
        let sum = 0;
        for (const key of keys) sum += map.get(key).companyName.length;
        return sum;
      },
    ];
    // No name has 256 characters, so each step is 1.
    const inChain = [
      () => {
        let at = 0;
        while (at < keys.length) at += 1 + (ours.get(keys[at]!)!.companyName.length >> 8);
        return at;
      },
      () => {
        let at = 0;
        while (at < keys.length) at += 1 + (map.get(keys[at]!).companyName.length >> 8);
        return at;
      },
    ];
    const rivals = chained ? inChain : overlapping;
    const times: number[][] = [[], []];
    for (let round = 0; round < 21; round++) {
      await ours.sync();
      const sums = rivals.map((rival, at) => {
        const startedMs = performance.now();
        const sum = rival();
        times[at]!.push(((performance.now() - startedMs) * 1e6) / keys.length);
        return sum;
      });
      deepStrictEqual(sums[0], sums[1]);
    }
    return times.map(median);
  },
});
