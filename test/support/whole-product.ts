import { onTestFinished, vi } from 'vitest';
import { loadDefinitions } from '../../cli/definitions.js';
import { reconcileCommand } from '../../cli/reconcile.js';
import { makePlan } from '../../cli/up/plan.js';
import { readLake } from '../../shared/lake/index.js';
import { sourceService } from '../../shared/publisher/index.js';
import { startService } from '../../shared/runtime/service.js';
import { Settings } from '../../shared/runtime/settings.js';
import { security } from '../../shared/sources/index.js';
import { scratchFolder } from './command.js';
import { Endpoint } from './endpoint.js';
import { Site } from './site.js';

export type Running = Awaited<ReturnType<typeof runWholeProduct>>;

/** Runs every service, and whatever else reads settings, and gives what each shows of itself. */
export async function runWholeProduct() {
  const spies = (['get', 'secret', 'file'] as const).map((method) => ({
    isSecret: method === 'secret',
    spy: vi.spyOn(Settings.prototype, method),
  }));
  onTestFinished(() => void vi.restoreAllMocks());

  const site = await Site.create('postgres', { env: { LAKE_URL: await scratchFolder() } });
  const { accounts: account, refdata, gateway: subscriber } = await site.startAll();
  const own = await startService(sourceService(security), {
    ...site.env,
    PORT: '0',
    LOG_LEVEL: 'silent',
  });
  onTestFinished(() => own.stop());
  const running = {
    account,
    refdata,
    subscriber,
    'lake-writer': await site.start('lake-writer'),
    console: await site.start('console'),
    'own-source': new Endpoint(own.url),
  };

  makePlan({});
  await loadDefinitions(new Settings({}));
  await readLake(new Settings({ LAKE_URL: 's3://bucket' }));
  for (const [name, value] of Object.entries(site.env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  await reconcileCommand({ dryRun: true, source: ['risk'] });

  const services = await Promise.all(
    Object.entries(running).map(async ([name, service]) => ({
      name,
      openApi: await service.ok('GET', '/openapi.json'),
      metrics: (await service.get('/metrics')).text,
    })),
  );
  const settings = spies.flatMap(({ isSecret, spy }) =>
    spy.mock.calls.map(([name, schema]) => ({ name, schema, isSecret })),
  );
  return { services, settings };
}
