import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import type { Endpoint } from './endpoint.js';

/** The start of a request, such as `GET /stocks`, up to its body. */
export function requestHead(line: string, headers: Record<string, string | number> = {}) {
  const fields = Object.entries({ host: '127.0.0.1', ...headers });
  return `${line} HTTP/1.1\r\n${fields.map(([name, value]) => `${name}: ${value}\r\n`).join('')}\r\n`;
}

/** An HTTP client with bad manners: it sends what it is told to, and reads only when asked. */
export async function rawClient(service: Endpoint, sent: string) {
  const { hostname, port } = new URL(service.url);
  const socket = connect(Number(port), hostname).on('error', () => undefined);
  onTestFinished(() => void socket.destroy());
  await once(socket, 'connect');
  socket.write(sent);

  return {
    leave: () => void socket.destroy(),
    answerBegun: () => once(socket, 'readable'),
    /** All that comes until the service closes the connection. */
    rest: () => text(socket),
    /** The same, for one answer with a JSON body. */
    async answer() {
      const [head, body] = (await text(socket)).split('\r\n\r\n');
      return { status: Number(head!.split(' ')[1]), body: JSON.parse(body!) };
    },
  };
}
