import { readFileSync } from 'node:fs';
import ts from 'typescript';
import { onTestFinished, vi } from 'vitest';
import { loadDefinitions } from '../../cli/definitions.js';
import { reconcileCommand } from '../../cli/reconcile.js';
import { makePlan } from '../../cli/up/plan.js';
import { ERROR_STATUS } from '../../shared/base/index.js';
import { readLake } from '../../shared/lake/index.js';
import { sourceService } from '../../shared/publisher/index.js';
import { startService } from '../../shared/runtime/service.js';
import { Settings } from '../../shared/runtime/settings.js';
import { security } from '../../shared/sources/index.js';
import { runCommand, scratchFolder } from '../support/command.js';
import { Endpoint } from '../support/endpoint.js';
import { Site } from '../support/site.js';

/** Every public name, a line each, as the built product shows it. */
export async function readSurface() {
  const spies = (['get', 'secret', 'file'] as const).map((name) =>
    vi.spyOn(Settings.prototype, name),
  );
  onTestFinished(() => void vi.restoreAllMocks());
  const [commands, served] = await Promise.all([commandsUnder([]), services()]);
  const settings = spies.flatMap((spy, at) =>
    spy.mock.calls.flatMap(([name]) => (at === 1 ? [name, `${name}_FILE`] : [name])),
  );
  const lines = [
    ...exportsOfPackage(),
    ...commands,
    ...served,
    ...settings.map((name) => `setting ${name}`),
    ...Object.entries(ERROR_STATUS).map(([code, status]) => `error ${code} ${status}`),
  ];
  return [...new Set(lines)].sort();
}

function exportsOfPackage() {
  const entries = Object.entries<any>(JSON.parse(readFileSync('package.json', 'utf8')).exports)
    .filter(([, target]) => target.types !== undefined)
    .map(([subpath, target]) => ({ name: `controlfeed${subpath.slice(1)}`, file: target.types }));
  const program = ts.createProgram(
    entries.map(({ file }) => file),
    { module: ts.ModuleKind.NodeNext, types: [] },
  );
  const checker = program.getTypeChecker();

  return entries.flatMap(({ name, file }) =>
    checker
      .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)!)!)
      .flatMap((symbol) => {
        const target =
          symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
        const type = checker.getDeclaredTypeOfSymbol(target);
        const members = checker
          .getPropertiesOfType(type)
          .filter((member) =>
            member.declarations?.some((d) => !d.getSourceFile().fileName.includes('node_modules')),
          )
          .map((member) => `.${member.name.replace(/^__@(\w+)@\d+$/, '[Symbol.$1]')}`);
        return ['', ...members].map((member) => `export ${name} ${symbol.name}${member}`);
      }),
  );
}

async function commandsUnder(words: string[]): Promise<string[]> {
  const { stdout } = await runCommand([...words, '--help']);
  const [own = '', listed = ''] = stdout.split('\nCommands:\n');
  const found = ['', ...(own.match(/(?<=^ {2}(-\w, )?)--[\w-]+/gm) ?? [])].map((flag) =>
    ['command controlfeed', ...words, flag].join(' ').trimEnd(),
  );
  for (const name of listed.match(/(?<=^ {2})[a-z]+/gm) ?? []) {
    if (name !== 'help') found.push(...(await commandsUnder([...words, name])));
  }
  return found;
}

/** It also runs whatever else reads settings. */
async function services() {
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

  const lines = [];
  for (const [name, service] of Object.entries(running)) {
    for (const [path, methods] of Object.entries<any>(
      (await service.ok('GET', '/openapi.json')).paths,
    )) {
      for (const [method, { parameters = [] }] of Object.entries<any>(methods)) {
        const queries = parameters.flatMap((p: any) => (p.in === 'query' ? [`?${p.name}`] : []));
        lines.push(
          ...['', ...queries].map(
            (query) => `route ${name} ${method.toUpperCase()} ${path}${query}`,
          ),
        );
      }
    }
    const metrics =
      (await service.get('/metrics')).text.match(/(?<=^# TYPE )controlfeed_\w+/gm) ?? [];
    lines.push(...metrics.map((metric) => `metric ${name} ${metric}`));
  }
  return lines;
}
