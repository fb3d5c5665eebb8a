import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { ControlfeedError, hasCode } from '../shared/base/index.js';
import { Settings } from '../shared/runtime/settings.js';
import { risk, security } from '../shared/sources/index.js';
import { awaitFirstContact, contactOf } from './first-contact.js';
import { say } from './terminal.js';
import { withClient } from './with-client.js';

/** Longer than a gateway's own wait for a `sync` read, so that its reason is the one shown. */
const READ_TIMEOUT_MS = 10_000;

/** Adds a stock that no order can name, reads it from a gateway, and deletes it. */
export async function canary(): Promise<void> {
  // TraderX's column holds 16 characters.
  const ticker = `CANARY.${randomBytes(4).toString('hex').toUpperCase()}`;
  const path = `/stocks/${ticker}`;
  await withClient(security, async (publisher) => {
    await withClient(risk, (gateway) =>
      awaitFirstContact(new Settings(process.env), [publisher, gateway].map(contactOf)),
    );
    // Where deletes are refused, it could not be taken back.
    await publisher.json({ method: 'DELETE', path }, z.null()).catch((error: unknown) => {
      if (!hasCode(error, 'NOT_FOUND')) throw error;
    });
    const startedMs = performance.now();
    const body = { companyName: 'controlfeed canary' };
    await publisher.json({ method: 'PUT', path, body }, z.unknown());
    try {
      const { version } = await withClient(risk, (gateway) =>
        gateway.json(
          {
            path: `/replica/security/${ticker}`,
            query: { sync: true },
            timeoutMs: READ_TIMEOUT_MS,
          },
          z.object({ version: z.int() }),
        ),
      );
      const ms = Math.round(performance.now() - startedMs);
      say(`${ticker} reached a gateway as version ${version}, in ${ms} ms.`);
    } catch (cause) {
      if (!(cause instanceof ControlfeedError)) throw cause;
      const message = `${ticker} was written, and did not reach a gateway: ${cause.message}`;
      throw new ControlfeedError(cause.code, message, { cause });
    } finally {
      await publisher.json({ method: 'DELETE', path }, z.null());
    }
  });
}
