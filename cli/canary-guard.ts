import { z } from 'zod';
import { ControlfeedError, hasCode } from '../shared/feed/index.js';
import { security } from '../shared/sources/index.js';
import { withClient } from './with-client.js';

/** Where deletes are refused, a canary could not take its stock back. No stock has this ticker. */
export async function assertCanaryCanDelete(): Promise<void> {
  await withClient(security, (publisher) =>
    publisher.json({ method: 'DELETE', path: '/stocks/CANARY.0' }, z.unknown()),
  ).catch((cause: unknown) => {
    // The canary meets any other failure itself, and explains it better.
    if (!hasCode(cause, 'MIXED_FLEET')) return;
    throw new ControlfeedError(cause.code, `no canary was sent: ${cause.message}`, { cause });
  });
}
