import { expect, onTestFinished } from 'vitest';
import { addImportRoute } from '../../../services/refdata-outbox-publisher/import-route.js';
import { addStockRoutes } from '../../../services/refdata-outbox-publisher/routes.js';
import { connectBroker } from '../../../shared/jetstream/index.js';
import { hostSource, type Source } from '../../../shared/publisher/index.js';
import type { App } from '../../../shared/runtime/http.js';
import { startService, type Service } from '../../../shared/runtime/service.js';
import { security, type Security } from '../../../shared/sources/index.js';
import type { Env } from '../../support/command.js';
import type { DatabaseKind } from '../../support/databases.js';
import { Endpoint } from '../../support/endpoint.js';
import { Site } from '../../support/site.js';
import { eventually, range } from '../../support/wait.js';

export const KIB = 1024;
export const MIB = 1024 * KIB;
export const SNAPSHOT = '/feeds/security/snapshot';
export const JSON_TYPE = { 'content-type': 'application/json' };

export const TOO_LARGE = { status: 413, body: { code: 'TOO_LARGE' } };
export const tooMany = (what: string) => ({
  status: 429,
  headers: { 'retry-after': '1' },
  body: { code: 'TOO_MANY_REQUESTS', message: expect.stringContaining(what) },
});

/** A service whose queues the test can fill from inside, with no need for thousands of sockets. */
export async function serve(assemble: Service['assemble'], env: Env = {}) {
  let app!: App;
  let beforeHandler: (() => void) | undefined;
  const running = await startService(
    {
      name: 'limits',
      port: 0,
      assemble(context) {
        app = context.app.addHook('preHandler', (_request, _reply, done) => {
          beforeHandler?.();
          beforeHandler = undefined;
          done();
        });
        return assemble(context);
      },
    },
    { ...env, LOG_LEVEL: 'silent' },
  );
  onTestFinished(() => running.stop());

  return Object.assign(new Endpoint(running.url), {
    server: app.server,
    stop: () => running.stop(),
    /** Lets a crowd arrive in the same turn as the next request, so that no queue can move between. */
    crowd: <T>(count: number, arrive: (n: number) => Promise<T>) =>
      new Promise<T[]>((resolve) => {
        beforeHandler = () => resolve(Promise.all(range(count).map(arrive)));
      }),
  });
}

export async function publisher(kind: DatabaseKind = 'postgres') {
  const { database, env } = await Site.create(kind);
  let source!: Source<Security>;
  const refdata = await serve(async (context) => {
    source = hostSource(context, connectBroker(context), security);
    addStockRoutes(context.app, source);
    await addImportRoute(context.app, source);
  }, env);
  await eventually(() => refdata.head());
  return { database, source, refdata, env: { ...env, REFERENCE_DATA_URL: refdata.url } };
}

export function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  onTestFinished(() => open());
  return { opened, open };
}
