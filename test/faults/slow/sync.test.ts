import { describe, expect, test } from 'vitest';
import { append } from '../../../shared/publisher/public/outbox.js';
import { connect, limits, runningLimits } from '../../integration/library/limits.js';
import { DATABASES } from '../../support/databases.js';
import { keepBusy, range } from '../../support/wait.js';

describe.each(DATABASES)('on %s', (kind) => {
  test('after a commit in another program, sync and then get sees it, 1,000 times under load', async () => {
    const { database, source, replica } = await runningLimits(kind);
    const { connection, run } = await connect(database);
    await run("INSERT INTO limits VALUES ('mine', 1, 0, NULL)");
    let load = 0;
    const stop = keepBusy(4, (bookID, maxQuantity) =>
      source.put({ desk: 'load', bookID, maxQuantity }).then(() => (load += 1)),
    );

    const seen = [];
    for (const maxQuantity of range(1000)) {
      await run('BEGIN');
      await run(
        `UPDATE limits SET max_quantity = ${maxQuantity} WHERE desk = 'mine' AND book_id = 1`,
      );
      await append(connection, limits, {
        op: 'put',
        record: { desk: 'mine', bookID: 1, maxQuantity },
      });
      await run('COMMIT');
      await replica.sync({ timeoutMs: 40_000 });
      seen.push(replica.get({ desk: 'mine', bookID: 1 })?.maxQuantity);
    }
    await stop();
    expect(seen).toEqual(range(1000));
    expect(load).toBeGreaterThan(1000);
  });
});
