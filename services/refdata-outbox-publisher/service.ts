import { z } from 'zod';
import { connectBroker } from '../../shared/jetstream/index.js';
import { hostSource } from '../../shared/outbox/index.js';
import type { Service } from '../../shared/runtime/service.js';
import { security } from '../../shared/sources/index.js';
import { addImportRoute } from './import-route.js';
import { addStockRoutes } from './routes.js';
import { readSeed } from './seed.js';

export const refdataService: Service = {
  name: 'refdata-outbox-publisher',
  port: security.port,
  async assemble(context) {
    const { app, settings, log } = context;
    const seed = await readSeed(settings, log);
    const source = hostSource(context, connectBroker(context), security, seed);
    context.readyUnless(() => source.notReady());
    addStockRoutes(app, source);
    await addImportRoute(app, source);

    const response = { 200: z.object({ status: z.literal('ok') }) };
    app.get(
      '/health',
      { config: { role: 'anyone' }, schema: { summary: "TraderX's health check", response } },
      () => ({ status: 'ok' }) as const,
    );
  },
};
