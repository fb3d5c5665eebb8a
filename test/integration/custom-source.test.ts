import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { freePort } from '../../cli/local-servers/index.js';
import { defineSource } from '../../shared/feed/index.js';
import { connectBroker } from '../../shared/jetstream/index.js';
import { hostSource, type Source } from '../../shared/publisher/index.js';
import { startService } from '../../shared/runtime/service.js';
import { DATABASES } from '../support/databases.js';
import { embeddedReplicas } from '../support/embedded.js';
import { Site } from '../support/site.js';
import { eventually, range } from '../support/wait.js';

const schema = z.object({
  desk: z.string(),
  book: z.int(),
  ceiling: z.number().nullable(),
  active: z.boolean(),
  tags: z.array(z.string()).optional(),
});

const limits = defineSource({
  name: 'limits',
  schema,
  key: ['desk', 'book'],
  table: {
    name: 'limits',
    columns: { desk: 'desk', book: 'book', ceiling: 'amount', active: 'active', tags: 'tags' },
  },
  settings: { databaseUrl: 'RISK_DATABASE_URL', serviceUrl: 'LIMITS_URL' },
  port: 0,
});

describe.each(DATABASES)('a source that the engine has never heard of, on %s', (kind) => {
  test('is adopted, written and replicated, with a key of two columns', async () => {
    const port = await freePort();
    const site = await Site.create(kind, { env: { LIMITS_URL: `http://127.0.0.1:${port}` } });
    const rows = range(1100).map((n) => `('desk ${n % 3}', ${n}, NULL, TRUE, NULL)`);
    await site.database.script(`
      CREATE TABLE limits (desk VARCHAR(20), book INT, amount DECIMAL(30, 2), active BOOLEAN,
        tags JSON, PRIMARY KEY (desk, book));
      INSERT INTO limits VALUES ('a|b', 1, 10.50, FALSE, '["x"]'),
        ('huge', 1, 12345678901234567890.01, TRUE, NULL), ${rows.join()};`);

    let source!: Source<z.infer<typeof schema>>;
    const service = await startService(
      {
        name: 'limits',
        port,
        assemble: (context) => void (source = hostSource(context, connectBroker(context), limits)),
      },
      { ...site.env, LOG_LEVEL: 'silent' },
    );
    onTestFinished(() => service.stop());
    const { replica, subscriber } = embeddedReplicas(site.env, limits)('one');
    await eventually(() => expect(replica.current().present).toBe(1101));

    const adopted = { desk: 'a|b', book: 1, ceiling: 10.5, active: false, tags: ['x'] };
    expect(replica.get('a\\|b|1')).toEqual(adopted);
    expect(replica.get('desk 1|4')).toEqual({
      desk: 'desk 1',
      book: 4,
      ceiling: null,
      active: true,
    });
    expect(() => replica.get('huge|1')).toThrow(/withheld/);

    const changed = { ...adopted, desk: 'desk 1', book: 4, tags: ['y', 'z'] };
    const outcomes = await Promise.all([
      source.write({ op: 'put', record: adopted }, 'test'),
      source.write({ op: 'put', record: changed }, 'test'),
      source.write({ op: 'put', record: { ...changed, book: 5 } }, 'test'),
      source.write({ op: 'delete', key: 'desk 0|0' }, 'test'),
    ]);
    await subscriber.sync();
    expect(outcomes).toEqual(['unchanged', 'updated', 'created', 'deleted']);
    expect([replica.get('desk 1|4'), await source.get('desk 1|4')]).toEqual([changed, changed]);
    expect(replica.get('desk 0|0')).toBeUndefined();
    expect(() => replica.get('desk 1|4').tags.push('mine')).toThrow(TypeError);
  });
});
