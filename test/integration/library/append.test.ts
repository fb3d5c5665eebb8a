import { createConnection as connectWithCallbacks } from 'mysql2';
import mysql from 'mysql2/promise';
import pg from 'pg';
import { describe, expect, test } from 'vitest';
import { append } from '../../../shared/publisher/public/outbox.js';
import { DATABASES } from '../../support/databases.js';
import { readJournal } from '../../support/oracle.js';
import { range } from '../../support/wait.js';
import { connect, limits, runningLimits } from './limits.js';

describe.each(DATABASES)('on %s', (kind) => {
  test('changes commit with the transaction, in order, with their text as written', async () => {
    const { database, replica } = await runningLimits(kind);
    const { connection, run } = await connect(database);
    const record = {
      desk: 'a|b',
      bookID: 1,
      maxQuantity: 1,
      tags: [`'); -- \\' "😀" $1 ? {NULL}`],
    };
    const write = async (end: string) => {
      await run('BEGIN');
      await run("INSERT INTO limits VALUES ('a|b', 1, 1, NULL)");
      const many = range(60).map(
        (maxQuantity) => ({ op: 'put', record: { ...record, maxQuantity } }) as const,
      );
      await append(connection, limits, [...many, { op: 'delete', key: record }]);
      await append(connection, limits, { op: 'put', record }, { actor: "Zoë O'Brien" });
      await run(end);
      await replica.sync();
    };
    await write('ROLLBACK');
    expect(replica.position?.version).toBe(0);

    await write('COMMIT');
    expect(replica.get(record)).toEqual(record);
    const journal = await readJournal(database, 'limits');
    expect(journal.map((entry) => entry.record?.maxQuantity)).toEqual([...range(60), undefined, 1]);
    expect([journal[0]!.actor, journal.at(-1)!.actor]).toEqual([
      new URL(database.url).username,
      "Zoë O'Brien",
    ]);
  });

  test('a bad change, a pool, or no transaction is refused, and nothing is written', async () => {
    const { database, source } = await runningLimits(kind);
    const { connection, run } = await connect(database);
    const put = { op: 'put', record: { desk: 'a', bookID: 1, maxQuantity: 1 } } as const;
    const refusal = (code: string, text: string) => ({
      code,
      message: expect.stringContaining(text),
    });

    await run("INSERT INTO limits VALUES ('a', 1, 1, NULL)");
    await expect(append(connection, limits, put)).rejects.toMatchObject({
      code: 'NOT_IN_TRANSACTION',
    });
    const others: any[] =
      kind === 'postgres'
        ? [new pg.Pool({ connectionString: database.url })]
        : [mysql.createPool(database.url), connectWithCallbacks(database.url)];
    for (const other of others) {
      await expect(append(other, limits, put)).rejects.toMatchObject(
        refusal('NOT_IN_TRANSACTION', 'not a pool'),
      );
      await other.end();
    }

    await run('BEGIN');
    await run('UPDATE limits SET max_quantity = 2');
    for (const [change, text] of [
      [{ op: 'put', record: { ...put.record, maxQuantity: '2' } }, 'record: maxQuantity'],
      [{ op: 'delete', key: { desk: 'a' } }, 'an object with desk and bookID'],
      [{ op: 'delete', key: '' }, 'the key is empty'],
      [{ op: 'upsert' }, 'op: must be'],
    ] as [any, string][]) {
      await expect(append(connection, limits, [put, change])).rejects.toMatchObject(
        refusal('INVALID_INPUT', text),
      );
    }
    await run('COMMIT');
    expect((await source.head()).version).toBe(0);
  });
});
