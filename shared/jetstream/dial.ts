import type { Socket } from 'node:net';
import { connect, type ConnectionOptions, type NatsConnection } from 'nats';
import { NodeTransport } from 'nats/lib/src/node_transport.js';

// When a dial times out, the client closes its transport, which does nothing unless it had connected.
// Against a server that accepts and stays silent, every dial would leave a socket open for good.
const abandoned = new WeakSet<NodeTransport>();
// eslint-disable-next-line @typescript-eslint/unbound-method -- each is called with its transport below
const { dial, close } = NodeTransport.prototype;

NodeTransport.prototype.dial = async function (this: NodeTransport, address): Promise<Socket> {
  const socket = await dial.call(this, address);
  if (!abandoned.has(this)) return socket;
  socket.destroy();
  throw new Error('the dial was given up');
};

NodeTransport.prototype.close = function (this: NodeTransport, error): Promise<void> {
  abandoned.add(this);
  // eslint-disable-next-line @typescript-eslint/no-unnecessary-condition -- unset until TCP connects
  if (!this.connected) this.socket?.destroy();
  return close.call(this, error);
};

/** Connects once. A failure leaves nothing open. */
export function dialOnce(options: ConnectionOptions): Promise<NatsConnection> {
  // The client's own DNS look-ups ignore the hosts file and search domains, and have no deadline.
  return connect({ ...options, reconnect: false, resolve: false });
}
