import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { runCommand, spawnCommand } from '../../support/command.js';
import { DATABASES, type DatabaseKind } from '../../support/databases.js';
import { moduleOf, things, thingsSite } from '../../support/table-rig.js';
import { eventually, range } from '../../support/wait.js';

const ROWS = 3000;
const HELD_ROW = 1500;

async function setUp(kind: DatabaseKind) {
  const place = await thingsSite(
    kind,
    `CREATE TABLE things (id int PRIMARY KEY, n int, tier int DEFAULT 3);
     INSERT INTO things (id, n) VALUES ${range(ROWS)
       .map((n) => `(${n}, 0)`)
       .join()}`,
  );
  const publish = async (shape: string) => {
    const env = {
      ...place.env,
      PORT: String(place.port),
      CONTROLFEED_SOURCES: await moduleOf(shape),
    };
    const { child, exited } = spawnCommand(['serve', 'things'], env);
    await eventually(() => place.service.ok('GET', '/readyz'));
    return { env, kill: () => (child.kill('SIGKILL'), exited) };
  };
  /** Stops a walk in the middle of a page, with part of that page journalled. */
  const holdUp = async () => {
    const holder = await place.database.begin();
    await holder.query(`SELECT * FROM things WHERE id = ${HELD_ROW} FOR UPDATE`);
    return holder;
  };
  const isHeldUp = () =>
    eventually(async () => {
      expect(await place.database.lockWaiters()).toBe(1);
      const { running } = await place.status();
      expect(running.rows).toBeGreaterThan(HELD_ROW - 500);
      return running;
    });
  const held = async () =>
    Object.values(await (await place.follow(things({ id: z.int() }))).held());
  return { ...place, publish, holdUp, isHeldUp, held };
}

describe.each(DATABASES)('on %s', (kind) => {
  const shape = '{ id: z.int(), n: z.int() }';

  test('a resync shows progress, and carries on after kill -9 of the command and of the source', async () => {
    const { database, publish, holdUp, isHeldUp, status, journal, held } = await setUp(kind);
    const first = await publish(shape);
    await database.script('UPDATE things SET n = 1; DELETE FROM things WHERE id = 0');
    const holder = await holdUp();

    const abandoned = spawnCommand(['resync', 'things'], first.env);
    const running = await isHeldUp();
    await eventually(() =>
      expect(abandoned.output.stderr).toContain(
        `things: ${running.rows.toLocaleString('en')} rows read`,
      ),
    );
    abandoned.child.kill('SIGKILL');
    const command = spawnCommand(['resync', 'things'], first.env);
    await eventually(() => expect(command.output.stderr).toContain('rows read'));
    expect((await runCommand(['status'], first.env)).stdout).toMatch(/resync +[\d,]+ rows read/);

    await first.kill();
    await publish(shape);
    expect((await status()).running).toMatchObject({ id: running.id, rows: running.rows });
    await holder.query('COMMIT');
    expect(await command.exited).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('2,999 rows read'),
    });
    expect(await held()).toEqual(
      range(ROWS)
        .slice(1)
        .map((id) => ({ id, n: 1 })),
    );
    expect(await journal()).toHaveLength(2 * ROWS);
  });

  test('a backfill carries on after kill -9, and journals each row once', async () => {
    const { publish, holdUp, isHeldUp, status, settled, journal, held } = await setUp(kind);
    await (await publish(shape)).kill();
    const holder = await holdUp();
    const wider = '{ id: z.int(), n: z.int(), tier: z.int() }';
    const first = await publish(wider);
    const running = await isHeldUp();

    await first.kill();
    await publish(wider);
    expect((await status()).running).toMatchObject({ id: running.id, rows: running.rows });
    await holder.query('COMMIT');
    await settled();
    expect(await held()).toEqual(range(ROWS).map((id) => ({ id, n: 0, tier: 3 })));
    expect(await journal()).toHaveLength(2 * ROWS);
  });
});
