import { z } from 'zod';
import { describePosition, positionSchema } from '../shared/feed/index.js';
import { Settings } from '../shared/runtime/settings.js';
import { fields, risk } from '../shared/sources/index.js';
import { definitionNamed, loadDefinitions } from './definitions.js';
import { say } from './terminal.js';
import { withClient } from './with-client.js';

/** A control waits for a row lock, a commit and the gateway's own replica. */
const CONTROL_TIMEOUT_MS = 15_000;

export interface HaltFlags {
  readonly account?: boolean;
  readonly operator?: string;
}

/** Halts a security or disables an account, or undoes that. */
export async function setHalted(target: string, halted: boolean, flags: HaltFlags): Promise<void> {
  // What is not a number is sent as it is, for the gateway to refuse by name.
  const accountId = /^\d+$/.test(target) ? Number(target) : target;
  const control = flags.account
    ? { path: '/risk/control/account', body: { accountId, enabled: !halted } }
    : { path: '/risk/control/halt', body: { ticker: target, halted } };
  // A header is bytes, which the client takes as Latin-1.
  const operator = Buffer.from(flags.operator ?? '').toString('latin1');
  const headers = { 'x-risk-operator': operator };

  await withClient(risk, (client) =>
    client.json({ method: 'POST', ...control, headers, timeoutMs: CONTROL_TIMEOUT_MS }, z.null()),
  );
  if (flags.account) say(`Account ${target} is ${halted ? 'disabled' : 'enabled'}.`);
  else say(`${fields.normaliseTicker(target)} is ${halted ? 'halted' : 'no longer halted'}.`);
}

export async function bumpEpoch(source: string, { reason }: { reason: string }): Promise<void> {
  const call = { method: 'POST', path: `/feeds/${source}/epoch`, body: { reason } } as const;
  const definitions = await loadDefinitions(new Settings(process.env));
  const head = await withClient(definitionNamed(definitions, source), (client) =>
    client.json({ ...call, timeoutMs: CONTROL_TIMEOUT_MS }, positionSchema),
  );
  say(`${source} is now at ${describePosition(head)}. Every replica will bootstrap again.`);
}
