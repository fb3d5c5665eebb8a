import { messageOf } from '../../shared/base/index.js';
import { clientCommand, type LocalServer } from '../local-servers/index.js';
import type { Plan, PlannedServer } from './plan.js';

export interface StartedServer extends PlannedServer {
  readonly server: LocalServer;
}

const ORDER = JSON.stringify({ accountId: 22214, ticker: 'IBM' });

/** What to print once everything is ready. It holds no secret. */
export async function welcome(
  plan: Plan,
  servers: readonly StartedServer[],
  { env, logDir }: { env: NodeJS.ProcessEnv; logDir: string },
): Promise<string> {
  const width = Math.max(...plan.services.map(({ name }) => name.length));
  const sections = [
    'controlfeed is ready.',
    plan.services.map(({ name, url }) => `  ${name.padEnd(width)}  ${url}`).join('\n'),
    ...(await Promise.all(servers.map((server) => howToReach(server, env)))),
    ...plan.services
      .filter(({ name }) => name === 'subscriber')
      .map(({ url }) => `Ask whether an order may pass:\n  ${admitCommand(url, plan.needsToken)}`),
    ...(plan.lakeUrl === 'none' ? [] : [`The Delta tables are in ${env.LAKE_URL ?? ''}.`]),
    `Logs are in ${logDir}. Press Ctrl-C to stop.`,
  ];
  return `\n${sections.join('\n\n')}`;
}

async function howToReach(
  { title, settings, server }: StartedServer,
  env: NodeJS.ProcessEnv,
): Promise<string> {
  const way = await clientCommand(server, { env }).then(
    (command) => command ?? server.url,
    (error: unknown) => `It is on port ${server.port}, but has no client here. ${messageOf(error)}`,
  );
  return `${title} (${settings.join(', ')}):\n  ${way}`;
}

function admitCommand(url: string, needsToken: boolean): string {
  const token = needsToken ? ' -H "Authorization: Bearer $CONTROLFEED_TOKEN"' : '';
  return `curl ${url}/risk/admit${token} -H 'Content-Type: application/json' -d '${ORDER}'`;
}
