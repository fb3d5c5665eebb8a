import { describePosition, positionSchema } from '../shared/feed/index.js';
import { Settings } from '../shared/runtime/settings.js';
import { definitionNamed, loadDefinitions } from './definitions.js';
import { say } from './terminal.js';
import { withClient } from './with-client.js';

const TIMEOUT_MS = 15_000;

export async function bumpEpoch(source: string, { reason }: { reason: string }): Promise<void> {
  const call = { method: 'POST', path: `/feeds/${source}/epoch`, body: { reason } } as const;
  const definitions = await loadDefinitions(new Settings(process.env));
  const head = await withClient(definitionNamed(definitions, source), (client) =>
    client.json({ ...call, timeoutMs: TIMEOUT_MS }, positionSchema),
  );
  say(`${source} is now at ${describePosition(head)}. Every replica will bootstrap again.`);
}
