import { sleep } from '../../shared/base/index.js';
import { followToken } from '../../shared/client/index.js';
import type { SourceDefinition } from '../../shared/feed/index.js';
import type { Service } from '../../shared/runtime/service.js';
import { declareGatewayExpected } from '../../shared/sources/index.js';
import { readPlace } from './places/index.js';
import { addActionRoutes } from './routes/action-routes.js';
import { Backend } from './routes/backend.js';
import { addPageRoutes } from './routes/page-routes.js';
import { addReadRoutes } from './routes/read-routes.js';
import { Surveyor } from './survey.js';

/** It looks even while no page is open, since the minutes before an alert are those that an operator wants. */
const UNWATCHED_INTERVAL_MS = 10_000;

export function consoleService(definitions: readonly SourceDefinition[]): Service {
  return {
    name: 'console',
    port: 18100,
    async assemble(context) {
      const { app, settings, clock, supervisor } = context;
      const token = followToken(context);
      const surveyor = new Surveyor(definitions, settings, token);
      context.onStop(() => surveyor.close());
      declareGatewayExpected(context);
      for (const { name: source } of definitions) {
        context.metrics.declare(
          'source_expected',
          'A source that the settings name',
          { source },
          () => 1,
        );
      }

      const backend = new Backend(surveyor, token() !== undefined, clock);
      app.addHook('onRequest', (_, reply, done) => {
        reply.header('cache-control', 'no-store');
        done();
      });
      addReadRoutes(app, backend, readPlace(settings));
      addActionRoutes(app, backend);
      await addPageRoutes(app);
      supervisor.run('trends', async (signal) => {
        await sleep(clock, UNWATCHED_INTERVAL_MS, signal);
        if (!signal.aborted) await backend.watchFor({}).look();
      });
    },
  };
}
