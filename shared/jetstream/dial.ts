import { AsyncLocalStorage } from 'node:async_hooks';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { Socket } from 'node:net';
import { connect, ErrorCode, NatsError, type ConnectionOptions, type NatsConnection } from 'nats';
import { isJsonObject } from '../base/index.js';

const NEW_SOCKETS = 'net.client.socket';

/** Connects to the first server that answers, from a random one on, and leaves nothing else open. */
export async function dialOnce(options: ConnectionOptions): Promise<NatsConnection> {
  const servers = [options.servers ?? []].flat();
  const first = options.noRandomize === true ? 0 : Math.floor(Math.random() * servers.length);
  let failure: unknown;
  for (const server of [...servers.slice(first), ...servers.slice(0, first)]) {
    try {
      return await dialServer({ ...options, servers: server });
    } catch (error) {
      failure = error;
    }
  }
  const isSilent = failure instanceof NatsError && failure.code === ErrorCode.Timeout.valueOf();
  if (!isSilent || options.tls?.handshakeFirst === true) throw failure;
  const hint = 'a server that wants TLS before its greeting needs NATS_TLS_FIRST=true';
  throw new Error(`TIMEOUT (${hint})`, { cause: failure });
}

/**
 * The client keeps the socket of a dial that timed out, and gives no way to it, so a server that accepts and
 * stays silent would cost one for each try. Node reports each new plain socket, and the context tells which is
 * this dial's. One that begins with TLS takes a signal.
 */
async function dialServer(options: ConnectionOptions): Promise<NatsConnection> {
  const context = new AsyncLocalStorage<true>();
  const failed = new AbortController();
  const { signal } = failed;
  const note = (news: unknown): void => {
    if (context.getStore() === undefined || !isJsonObject(news)) return;
    const { socket } = news;
    if (socket instanceof Socket) signal.addEventListener('abort', () => socket.destroy());
  };
  const tls = options.tls?.handshakeFirst === true ? { ...options.tls, signal } : options.tls;
  subscribe(NEW_SOCKETS, note);
  try {
    // The client's own DNS look-ups ignore the hosts file and search domains, and have no deadline.
    const once = { ...options, ...(tls && { tls }), reconnect: false, resolve: false };
    return await context.run(true, () => connect(once));
  } catch (error) {
    failed.abort();
    throw error;
  } finally {
    unsubscribe(NEW_SOCKETS, note);
    // An enabled context slows every promise in the process.
    context.disable();
  }
}
