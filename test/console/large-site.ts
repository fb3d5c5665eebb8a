import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { onTestFinished } from 'vitest';
import { freePort } from '../../cli/local-servers/index.js';
import { runCommand, scratchFile, spawnCommand } from '../support/command.js';
import { Endpoint } from '../support/endpoint.js';
import { Site } from '../support/site.js';
import { eventually } from '../support/wait.js';

const GATEWAYS = 5;
export const NAMES = Array.from({ length: 20 }, (_, n) => `table${n}`);

const built = (path: string) => JSON.stringify(new URL(`../../${path}`, import.meta.url).href);

/** 20 sources, 100 replicas and 10,000 findings. `asked` has the path of each request that the console makes of a source. */
export async function startLargeSite() {
  const port = await freePort();
  const module = `
    import { z } from ${built('node_modules/zod/index.js')};
    import { defineSource } from ${built('dist/shared/feed/public.js')};
    export default ${JSON.stringify(NAMES)}.map((name) => defineSource({
      name, schema: z.object({ id: z.string(), amount: z.int() }), key: ['id'], table: { name },
      settings: { databaseUrl: 'RISK_DATABASE_URL' }, port: ${port},
    }));`;
  const site = await Site.create('postgres', {
    processes: true,
    env: {
      CONTROLFEED_BUILT_INS: 'none',
      CONTROLFEED_SOURCES: await scratchFile(module, 'sources.mjs'),
    },
  });
  await site.database.script(
    NAMES.map(
      (name) => `CREATE TABLE ${name} (id text PRIMARY KEY, amount int);
      INSERT INTO ${name} SELECT 'K' || n, n FROM generate_series(1, 20) AS n;`,
    ).join(''),
  );
  spawnCommand(['serve', ...NAMES], site.env);
  const publisher = new Endpoint(`http://127.0.0.1:${port}`);
  for (const name of NAMES) await eventually(() => publisher.ok('GET', `/sources/${name}/readyz`));

  for (const name of ['table0', 'table1'])
    await site.database.query(
      `INSERT INTO ${name} SELECT 'H' || n, n FROM generate_series(1, 5000) AS n`,
    );
  await runCommand(['reconcile', '--full', '--source', 'table0', 'table1'], site.env);
  for (let n = 0; n < GATEWAYS; n++) await site.start('subscriber');

  const asked: string[] = [];
  const counter = createServer((incoming, outgoing) => {
    const { method, url: path, headers } = incoming;
    asked.push(path!);
    const passed = request({ host: '127.0.0.1', port, method, path, headers }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode!, answer.headers)),
    );
    incoming.pipe(passed.on('error', () => outgoing.destroy()));
  }).listen(await freePort(), '127.0.0.1');
  await once(counter, 'listening');
  onTestFinished(() => counter.close().closeAllConnections());
  const url = `http://127.0.0.1:${(counter.address() as { port: number }).port}`;
  return {
    service: await site.start(
      'console',
      Object.fromEntries(NAMES.map((name) => [`${name.toUpperCase()}_URL`, url])),
    ),
    asked,
  };
}
