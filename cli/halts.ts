import { z } from 'zod';
import { describeHalt, unlessKnown } from '../services/console/words.js';
import { ControlfeedError } from '../shared/base/index.js';
import { CONTROL_TIMEOUT_MS, sendControl, type ServiceClient } from '../shared/client/index.js';
import {
  fields,
  haltsSchema,
  lookUpSchema,
  risk,
  securityControlKey,
} from '../shared/sources/index.js';
import { complain, say } from './terminal.js';
import { withClient } from './with-client.js';

export interface HaltFlags {
  readonly account?: boolean;
  readonly operator?: string;
  readonly reason?: string;
}

/** Halts a security or disables an account, or undoes that. */
export function setHalted(
  target: string,
  halted: boolean,
  { account, operator, reason }: HaltFlags,
): Promise<void> {
  // What is not a number is sent as it is, for the gateway to refuse by name.
  const accountId = /^\d+$/.test(target) ? Number(target) : target;
  const control = account
    ? { route: 'account', body: { accountId, enabled: !halted, reason } }
    : { route: 'halt', body: { ticker: target, halted, reason } };

  return withClient(risk, async (gateway) => {
    await sendControl(gateway, { ...control, operator });
    if (account) say(`Account ${target} is ${halted ? 'disabled' : 'enabled'}.`);
    else say(`${fields.normaliseTicker(target)} is ${halted ? 'halted' : 'no longer halted'}.`);
    const warning = await doubtAbout(gateway, account ? 'account' : 'security', target);
    if (warning !== undefined) complain(`Warning: ${warning}`);
    if (!halted && !account && (await isDisabled(gateway, target)))
      complain('Warning: It is also disabled, so its orders are still rejected.');
  });
}

/** It is asked after the control is in force, so that it can neither delay that nor fail it. */
async function doubtAbout(
  gateway: ServiceClient,
  kind: 'security' | 'account',
  name: string,
): Promise<string | undefined> {
  try {
    const call = { path: '/risk/control/look-up', query: { kind, name } };
    return unlessKnown(kind, await gateway.json(call, lookUpSchema));
  } catch (error) {
    if (!(error instanceof ControlfeedError)) throw error;
    if (error.code === 'NOT_FOUND')
      return 'The gateway is of an older release: it keeps no reason, and checks no spelling.';
    return `The spelling could not be checked: ${error.message}`;
  }
}

async function isDisabled(gateway: ServiceClient, ticker: string): Promise<boolean> {
  const key = encodeURIComponent(securityControlKey(fields.normaliseTicker(ticker)));
  const disabled = z.object({ record: z.object({ enabled: z.literal(false) }) });
  return gateway.json({ path: `/replica/risk/${key}` }, disabled).then(
    () => true,
    () => false,
  );
}

export async function listHalts({ json }: { json?: boolean }): Promise<void> {
  const call = { path: '/risk/control/halts', timeoutMs: CONTROL_TIMEOUT_MS };
  const answer = await withClient(risk, (gateway) => gateway.json(call, haltsSchema));
  if (json) say(JSON.stringify(answer));
  else if (answer.halts.length === 0) complain('Nothing is halted or disabled.');
  else for (const halt of answer.halts) say(describeHalt(halt));
}
