import { once } from 'node:events';
import pg from 'pg';
import { z } from 'zod';
import { INTERRUPT_TIMEOUT_MS } from '../dialect.js';

/** What the driver has and does not declare. */
const backendSchema = z.object({
  host: z.string(),
  port: z.number(),
  processID: z.number(),
  secretKey: z.number(),
});

declare module 'pg' {
  interface Connection {
    connect(portOrPath: number | string, host?: string): void;
    requestSsl(): void;
    cancel(processId: number, secretKey: number): void;
  }
}

/**
 * Sends the protocol's cancel request, which takes none of the server's connections and which PgBouncer
 * passes on. The driver's own way cancels only the query that it takes to be active, and never over TLS.
 */
export async function cancel(client: pg.PoolClient): Promise<void> {
  const { host, port, processID, secretKey } = backendSchema.parse(client);
  const ssl = client instanceof pg.Client && client.ssl;
  const connection = new pg.Connection({ ssl }).on('error', () => undefined);
  const signal = AbortSignal.timeout(INTERRUPT_TIMEOUT_MS);
  try {
    if (host.startsWith('/')) connection.connect(`${host}/.s.PGSQL.${port}`);
    else connection.connect(port, host);
    await once(connection, 'connect', { signal });
    if (ssl) {
      connection.requestSsl();
      await once(connection, 'sslconnect', { signal });
    }
    connection.cancel(processID, secretKey);
    await once(connection, 'end', { signal });
  } finally {
    connection.stream.destroy();
  }
}
