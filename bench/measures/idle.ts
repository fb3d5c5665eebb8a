import { deepStrictEqual } from 'node:assert';
import { setTimeout as delay } from 'node:timers/promises';
import type { Plan } from '../plan.js';
import { row, secondsOf, stock } from '../rig/figures.js';
import type { Rig } from '../rig/rig.js';

const SETTLE_MS = 3000;
const CROWD_WRITES = 200;

/** On MariaDB, which counts its statements as they come. */
export async function idle(rig: Rig, { loadSeconds, replicas }: Plan) {
  const { service, database, env } = await rig.publisher('mariadb');
  const crowd = await rig.probe('crowd', env);
  const counters = async () => ({
    cpu: await service.cpuSeconds(),
    queries: Number((await database.query("SHOW GLOBAL STATUS LIKE 'Questions'"))[0].Value),
  });
  const costWith = async (count: number) => {
    await crowd.call('follow', count);
    await delay(SETTLE_MS);
    const before = await counters();
    await delay(loadSeconds * 1000);
    const after = await counters();
    const whom = count === 1 ? 'one replica' : `${count} replicas`;
    return [
      row(
        `idle publisher with ${whom}`,
        '% of a core',
        (100 * (after.cpu - before.cpu)) / loadSeconds,
        null,
        null,
      ),
      row(
        `idle queries with ${whom}`,
        'queries/s',
        (after.queries - before.queries) / loadSeconds,
        null,
        null,
      ),
    ];
  };
  const rows = [...(await costWith(1)), ...(await costWith(replicas))];

  let positions: unknown[] = [];
  const seconds = await secondsOf(async () => {
    await Promise.all(
      Array.from({ length: CROWD_WRITES }, (_, n) => service.ok('POST', '/stocks', stock(n))),
    );
    positions = await crowd.call('positions');
  });
  deepStrictEqual(positions, Array(replicas).fill(await service.head()));
  return [
    ...rows,
    row(
      `${CROWD_WRITES} writes at once, until ${replicas} replicas confirm them`,
      'ms',
      seconds * 1000,
      null,
      null,
    ),
  ];
}
