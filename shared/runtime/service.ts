import type { DestinationStream } from 'pino';
import { z } from 'zod';
import { ControlfeedError, messageOf } from '../base/index.js';
import { callerSchema, followAccessSettings } from './access.js';
import { createHost, type Host } from './host.js';
import { errorSchema } from './http-errors.js';
import { createApp, type App } from './http.js';
import { createLog, readLogLevel, type Log } from './log.js';
import type { Metrics } from './metrics.js';
import { invalidSetting, Settings, wholeNumber, type Environment } from './settings.js';
import { untraced } from './trace.js';

/** How long requests under way get to finish when a service stops. */
const DRAIN_TIMEOUT_MS = 5000;
const DRAIN_SWEEP_INTERVAL_MS = 50;

export interface ServiceContext extends Host {
  readonly app: App;
  /** Adds a check to `/readyz`. It returns why the service is not ready, or `undefined`. */
  readyUnless(check: () => string | undefined): void;
}

export interface Service {
  readonly name: string;
  readonly port: number;
  /** Whether it has other work to go on with while a table does not fit its definition. */
  readonly outlivesMisfits?: boolean;
  /** Reads settings, adds routes and starts loops. It never waits for another server. */
  assemble(context: ServiceContext): Promise<void> | void;
}

export interface RunningService {
  readonly url: string;
  readonly log: Log;
  /** Resolves if the service meets a failure that no retry can mend. */
  readonly failed: Promise<Error>;
  stop(): Promise<void>;
}

export async function startService(
  service: Service,
  environment: Environment,
  options: { readonly logTo?: DestinationStream; readonly processMetrics?: boolean } = {},
): Promise<RunningService> {
  const settings = new Settings(environment);
  const host = settings.get('HOST', z.string().default('127.0.0.1'));
  const port = settings.get('PORT', wholeNumber(0, 65_535).default(service.port));
  const level = readLogLevel(settings, 'info');
  const log = createLog(service.name, level, options.logTo);
  const parts = createHost(settings, log, service);
  const access = parts.orStop(() => followAccessSettings(parts, host));
  const app = await createApp(service.name, access, log);

  const { supervisor, metrics, failed } = parts;
  if (options.processMetrics) metrics.includeProcess();

  let stopped: Promise<void> | undefined;
  const checks = [(): string | undefined => (stopped === undefined ? undefined : 'it is stopping')];
  const stop = (): Promise<void> =>
    (stopped ??= (async () => {
      // Requests go first: a write under way still needs the sequencer and the database.
      await drain(app);
      await parts.stop();
    })());

  try {
    addHealthRoutes(app, {
      stuckLoops: () => supervisor.stuckLoops(),
      faults: () => checks.flatMap((check) => check() ?? []),
    });
    addDescribingRoutes(app, metrics);
    await service.assemble({ ...parts, app, readyUnless: (check) => checks.push(check) });
    await app.ready();
    const url = await untraced(() => app.listen({ host, port })).catch((error: unknown) => {
      throw invalidSetting(
        'HOST and PORT',
        `cannot listen on ${host}:${port}: ${messageOf(error)}`,
      );
    });
    return { url, log, failed, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function drain(app: App): Promise<void> {
  // A kept-alive connection becomes idle when its request ends, and would then stay open.
  const sweep = setInterval(() => app.server.closeIdleConnections(), DRAIN_SWEEP_INTERVAL_MS);
  const deadline = setTimeout(() => app.server.closeAllConnections(), DRAIN_TIMEOUT_MS);
  await app.close();
  clearInterval(sweep);
  clearTimeout(deadline);
}

export interface Health {
  stuckLoops(): string[];
  /** Why it is not ready. */
  faults(): string[];
}

export function addHealthRoutes(app: App, health: Health): void {
  const config = { role: 'anyone' } as const;
  const good = z.object({ status: z.literal('ok') });
  const response = { 200: good, 503: errorSchema };
  const verdict = (faults: string[]): z.infer<typeof good> => {
    if (faults.length > 0) throw new ControlfeedError('SERVICE_UNAVAILABLE', faults.join('; '));
    return { status: 'ok' };
  };

  app.get(
    '/healthz',
    { config, schema: { summary: 'Whether the process and its loops are alive', response } },
    () => verdict(health.stuckLoops().map((name) => `the loop ${name} is stuck`)),
  );
  app.get(
    '/readyz',
    { config, schema: { summary: 'Whether the service can do its job', response } },
    () => verdict(health.faults()),
  );
}

function addDescribingRoutes(app: App, metrics: Metrics): void {
  const config = { role: 'anyone' } as const;
  app.get('/metrics', { config, schema: { summary: 'Prometheus metrics' } }, async (_, reply) =>
    reply.type(metrics.contentType).send(await metrics.scrape()),
  );
  app.get('/openapi.json', { config: { role: 'read' }, schema: { summary: 'This document' } }, () =>
    app.swagger(),
  );
  const summary = "The name and role of the caller's token";
  app.get(
    '/whoami',
    { config: { role: 'read' }, schema: { summary, response: { 200: callerSchema } } },
    ({ actor, actorRole }) => ({ name: actor, role: actorRole }),
  );
}
