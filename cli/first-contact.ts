import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { hasCode } from '../shared/base/index.js';
import type { ServiceClient } from '../shared/client/index.js';
import { wholeNumber, type Settings } from '../shared/runtime/settings.js';
import { complain } from './terminal.js';

const RETRY_INTERVAL_MS = 500;
/** PostgreSQL's answer while it starts or recovers. */
const STARTING_UP = '57P03';
const UNREACHED = [
  'DATABASE_UNAVAILABLE',
  'SERVICE_UNAVAILABLE',
  'BROKER_UNAVAILABLE',
  'LAKE_UNAVAILABLE',
] as const;

/** A call that changes nothing. */
export type Contact = () => Promise<unknown>;

export function contactOf(client: ServiceClient): Contact {
  return () => client.json({ path: '/healthz' }, z.unknown());
}

/**
 * A new pod may have no network for its first seconds. This waits until each has answered, even with a refusal,
 * or until the time is up. It reports no failure: the work that follows meets that itself.
 */
export async function awaitFirstContact(
  settings: Settings,
  contacts: readonly Contact[],
  signal?: AbortSignal,
): Promise<void> {
  const patience = wholeNumber(0, 3_600_000).default(30_000);
  const timeoutMs = settings.get('FIRST_CONTACT_TIMEOUT_MS', patience);
  const untilMs = performance.now() + timeoutMs;
  const told = new Set<string>();
  const reach = async (contact: Contact): Promise<void> => {
    while (performance.now() < untilMs) {
      try {
        await contact();
        return;
      } catch (error) {
        if (!hasCode(error, ...UNREACHED) || isFromDatabase(error)) return;
        const notice = `Waiting up to ${timeoutMs / 1000} s, since ${error.message}`;
        if (!told.has(notice)) complain(notice);
        told.add(notice);
      }
      await sleep(RETRY_INTERVAL_MS, undefined, { signal });
    }
  };
  await Promise.all(contacts.map(reach));
}

/** Such as a wrong password, which no wait mends. Each driver gives a server's words a field of their own. */
function isFromDatabase(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  if ('code' in error && error.code === STARTING_UP) return false;
  return 'severity' in error || 'sqlState' in error || isFromDatabase(error.cause);
}
