import { z } from 'zod';
import { ControlfeedError } from '../base/index.js';
import type { Call, ServiceClient } from './service-client.js';

/** A control waits for a row lock, a commit and the gateway's own replica. */
export const CONTROL_TIMEOUT_MS = 15_000;

export interface ControlCall extends Pick<Call, 'body' | 'headers'> {
  /** Under `/risk/control`. */
  readonly route: string;
  /** Recorded beside the token's name. */
  readonly operator?: string;
}

export async function sendControl(
  gateway: ServiceClient,
  { route, body, headers, operator = '' }: ControlCall,
): Promise<void> {
  if (/\p{Cc}/u.test(operator))
    throw new ControlfeedError(
      'INVALID_INPUT',
      "the operator's name must have no control characters",
    );
  // A header is bytes, which the client takes as Latin-1.
  const named = { ...headers, 'x-risk-operator': Buffer.from(operator).toString('latin1') };
  const path = `/risk/control/${route}`;
  await gateway.json(
    { method: 'POST', path, body, headers: named, timeoutMs: CONTROL_TIMEOUT_MS },
    z.null(),
  );
}
