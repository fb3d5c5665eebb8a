import { AsyncLocalStorage } from 'node:async_hooks';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { Socket } from 'node:net';
import { connect, type ConnectionOptions, type NatsConnection } from 'nats';
import { isJsonObject } from '../base/index.js';

const NEW_SOCKETS = 'net.client.socket';

/**
 * Connects once, and leaves nothing else open. The client keeps the socket of a dial that timed out, and
 * gives no way to it, so a server that accepts and stays silent would cost one for each try. Node reports
 * each new socket, and the context tells which are this dial's.
 */
export async function dialOnce(options: ConnectionOptions): Promise<NatsConnection> {
  const context = new AsyncLocalStorage<Socket[]>();
  const sockets: Socket[] = [];
  const note = (news: unknown): void => {
    if (context.getStore() === undefined) return;
    if (!isJsonObject(news) || !(news.socket instanceof Socket)) return;
    // The one before must go now. Once it is greeted, the client takes its end for the connection's.
    sockets.pop()?.destroy();
    sockets.push(news.socket);
  };
  subscribe(NEW_SOCKETS, note);
  try {
    // The client's own DNS look-ups ignore the hosts file and search domains, and have no deadline.
    const once = { ...options, reconnect: false, resolve: false };
    const connection = await context.run(sockets, () => connect(once));
    // It tries its servers one by one, so the one that is left is the one that answered.
    sockets.pop();
    return connection;
  } finally {
    unsubscribe(NEW_SOCKETS, note);
    // An enabled context slows every promise in the process.
    context.disable();
    for (const socket of sockets) socket.destroy();
  }
}
