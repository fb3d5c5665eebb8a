import type { Command } from 'commander';
import type { z } from 'zod';
import { program } from '../../cli/program.js';
import { CAUSES } from '../../services/console/diagnosis/problem.js';
import { ERROR_STATUS } from '../../shared/base/index.js';
import type { Running } from '../support/whole-product.js';
import { limits } from './limits.js';
import { capitalised, fillerOf, table, type Filler } from './template.js';

const code = (text: string) => `\`${text}\``;

export function fillersOf({ services, settings }: Running): Record<string, Filler> {
  return {
    limit: limits,
    commands: { fill: () => commandsUnder(program, []).join('\n\n') },
    error: fillerOf(
      new Map(
        Object.entries(ERROR_STATUS).map(([name, status]) => [name, `${code(name)} | ${status}`]),
      ),
    ),
    cause: fillerOf(
      new Map(
        Object.entries(CAUSES).map(([name, { level }]) => [name, `${code(name)} | ${level}`]),
      ),
    ),
    setting: fillerOf(
      new Map(
        // `up` asks for a secret's file by name, and the page says that once for all.
        settings
          .filter(
            ({ name, schema }) =>
              !(
                schema &&
                name.endsWith('_FILE') &&
                settings.some((one) => `${one.name}_FILE` === name)
              ),
          )
          .map(({ name }) => {
            const isSecret = settings.some((one) => one.name === name && one.isSecret);
            return [name, code(name) + (isSecret ? ' †' : '')];
          }),
      ),
    ),
    default: { fill: (name) => defaultOf(name, settings) },
    routes: routesOf(services),
    metrics: metricsOf(services),
  };
}

function commandsUnder(parent: Command, words: string[]): string[] {
  return parent.commands.flatMap((command) => {
    const path = [...words, command.name()];
    if (command.commands.length > 0) return commandsUnder(command, path);
    const { registeredArguments: given, options } = command;
    const rows = [
      ...given.filter((one) => one.description).map((one) => [`<${one.name()}>`, one.description]),
      ...options.map(({ flags, description, defaultValue, defaultValueDescription }) => {
        const usual = defaultValueDescription ?? defaultValue;
        return [flags, description + (usual === undefined ? '' : ` (default: ${usual})`)];
      }),
    ];
    const usage = ['controlfeed', ...path, ...given.map((one) => `<${one.name()}>`)].join(' ');
    return [
      `## ${path.join(' ')}`,
      `${code(usage)}: ${command.description()}.`,
      ...rows.map(([name, text]) => `- ${code(name!)}: ${text}`),
    ];
  });
}

function defaultOf(name: string, settings: Running['settings']) {
  const parsed = (schema: z.ZodType | undefined) => schema?.safeParse(undefined).data ?? [];
  const [value, other] = new Set(
    settings.flatMap((one) => (one.name === name ? parsed(one.schema) : [])).map(String),
  );
  if (value === undefined || other !== undefined) throw new Error(`${name} has no one default`);
  return code(value);
}

/** Each route is listed once: for all services, for every source, or for the service that has it. */
function routesOf(services: Running['services']): Filler {
  const all = services.flatMap(({ name, openApi }) =>
    Object.entries<any>(openApi.paths).flatMap(([path, methods]) =>
      Object.entries<any>(methods).map(([method, { parameters = [], security, summary }]) => {
        const queries = parameters.flatMap((one: any) => (one.in === 'query' ? one.name : []));
        const general = path.replace(/^\/feeds\/\w+/, '/feeds/{source}').replace('{*}', '{key}');
        const route = `${method.toUpperCase()} ${general}`;
        const row = [
          code(route),
          queries.map(code).join(', '),
          security[0]?.token[0] ?? '',
          summary,
        ];
        return { service: name, route, row };
      }),
    ),
  );
  const groups = new Map<string, Map<string, string[]>>();
  for (const { service, route, row } of all) {
    const isCommon = all.filter((one) => one.route === route).length === services.length;
    const group = isCommon ? 'all' : route.includes(' /feeds/') ? 'source' : service;
    groups.set(group, (groups.get(group) ?? new Map()).set(route, row));
  }
  const head = ['Route', 'Query', 'Role', 'Does'];
  return fillerOf(
    new Map([...groups].map(([name, rows]) => [name, table(head, [...rows.values()])])),
  );
}

/** Each metric is listed once, for the first service that has it. */
function metricsOf(services: Running['services']): Filler {
  const listed = new Set<string>();
  const tables = new Map<string, string>();
  const refdataFirst = services.toSorted(
    (a, b) => +(b.name === 'refdata') - +(a.name === 'refdata'),
  );
  for (const { name: service, metrics } of refdataFirst) {
    const rows = [...metrics.matchAll(/^# HELP controlfeed_(\w+) (.*)\n.*\n\w+(?:\{(.*)\})?/gm)]
      .filter(([, name]) => !listed.has(name!) && listed.add(name!))
      .map(([, name, help, labels = '']) => [
        code(name!),
        (labels.match(/\w+(?==")/g) ?? []).map(code).join(', '),
        capitalised(help!),
      ])
      .sort(([a], [b]) => a!.localeCompare(b!, 'en'));
    if (rows.length > 0) tables.set(service, table(['Metric', 'Labels', 'Meaning'], rows));
  }
  return fillerOf(tables);
}
