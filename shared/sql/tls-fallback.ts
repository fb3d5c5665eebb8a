import { messageOf } from '../base/index.js';
import type { Dialect, Pool } from './dialect.js';

/** Which of a host's two ways worked last. The pools that lead to one host share it. */
export interface TlsMemory {
  usesTls: boolean;
}

/**
 * Connects with TLS or without, as the server will have it. Only its refusal leads to the other way. After any
 * other failure the pool stays, since a server that is full still answers the connections that are open.
 */
export function withTlsFallback(
  dialect: Dialect,
  pools: { readonly tls: Pool; readonly plain: Pool },
  memory: TlsMemory,
): Pool {
  const poolOf = (usesTls: boolean): Pool => (usesTls ? pools.tls : pools.plain);
  return {
    async acquire(schemas) {
      const { usesTls } = memory;
      try {
        return await poolOf(usesTls).acquire(schemas);
      } catch (refusal) {
        if (!dialect.declines(refusal, usesTls)) throw refusal;
        const connection = await poolOf(!usesTls)
          .acquire(schemas)
          .catch((cause: unknown) => {
            const first = `${usesTls ? 'with' : 'without'} TLS: ${messageOf(refusal)}`;
            throw new Error(`${messageOf(cause)} (and ${first})`, { cause });
          });
        memory.usesTls = !usesTls;
        return connection;
      }
    },
    async close() {
      await Promise.all([pools.tls.close(), pools.plain.close()]);
    },
  };
}
