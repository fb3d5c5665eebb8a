import { relative } from 'node:path';
import { messageOf, shellQuote } from '../../shared/base/index.js';
import type { SourceDefinition } from '../../shared/feed/index.js';
import { Settings } from '../../shared/runtime/settings.js';
import { BUILT_INS } from '../../shared/sources/index.js';
import { clientCommand, type LocalServer } from '../local-servers/index.js';
import { addressesOf, type Plan, type PlannedServer } from './plan.js';
import { findSample } from './sample.js';

export interface StartedServer extends PlannedServer {
  readonly server: LocalServer;
}

const ORDER = JSON.stringify({ accountId: 22214, ticker: 'IBM' });

/** What to print once everything is ready. It holds no secret. */
export async function welcome(
  plan: Plan,
  waysToServers: readonly string[],
  { env, envFile, logDir }: { env: NodeJS.ProcessEnv; envFile: string; logDir: string },
): Promise<string> {
  const addresses = addressesOf(plan.services);
  const width = Math.max(...addresses.map(({ name }) => name.length));
  const token = plan.needsToken ? ' -H "Authorization: Bearer $CONTROLFEED_TOKEN"' : '';
  const curl = (path: string): string =>
    `curl ${shellQuote(`${env.SUBSCRIBER_URL ?? ''}${path}`)}${token}`;

  const admits = BUILT_INS.every((builtIn) => plan.definitions.includes(builtIn));
  const shown =
    plan.definitions.find((definition) => !BUILT_INS.includes(definition)) ??
    (admits ? undefined : plan.definitions[0]);
  const order = `${curl('/risk/admit')} -H 'Content-Type: application/json' -d '${ORDER}'`;
  const nearby = relative('.', envFile);
  const file = shellQuote(/^[.]{2}|^-/.test(nearby) ? envFile : nearby);
  const sections = [
    'controlfeed is ready.',
    addresses.map(({ name, url }) => `  ${name.padEnd(width)}  ${url}`).join('\n'),
    ...waysToServers,
    ...(admits ? [`Ask whether an order may pass:\n  ${order}`] : []),
    ...(shown === undefined ? [] : [await howToRead(shown, new Settings(env), curl)]),
    `Check every copy, from another terminal:\n  env $(cat ${file}) npx controlfeed reconcile`,
    ...(plan.lakeUrl === 'none' ? [] : [`The Delta tables are in ${env.LAKE_URL ?? ''}.`]),
    `Logs are in ${logDir}. Press Ctrl-C to stop.`,
  ];
  return `\n${sections.join('\n\n')}`;
}

async function howToRead(
  definition: SourceDefinition,
  settings: Settings,
  curl: (path: string) => string,
): Promise<string> {
  const { name, keyFields } = definition;
  const key = keyFields.map((field) => `<${field}>`).join('|') || '<key>';
  const path = (await findSample(definition, settings)) ?? `/replica/${name}/${key}`;
  return `Read a record of ${name} from the replica:\n  ${curl(path)}`;
}

export async function howToReach(
  { title, settings, server }: StartedServer,
  env: NodeJS.ProcessEnv,
): Promise<string> {
  const way = await clientCommand(server, { env }).then(
    (command) => command ?? server.url,
    (error: unknown) => `It is on port ${server.port}, but has no client here. ${messageOf(error)}`,
  );
  return `${title} (${settings.join(', ')}):\n  ${way}`;
}
