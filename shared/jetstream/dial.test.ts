import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { dialOnce } from './dial.js';

async function listen(onSocket: (socket: Socket) => void): Promise<string> {
  const server = createServer((socket) => onSocket(socket.on('error', () => undefined).resume()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

function greet(socket: Socket): void {
  socket.write('INFO {"server_id":"a","version":"2.10.0","proto":1,"max_payload":1024}\r\n');
  socket.on('data', (sent) => {
    if (sent.includes('PING')) socket.write('PONG\r\n');
  });
}

it('keeps its connection when a server that it gave up on greets it late', async () => {
  const waiting: Socket[] = [];
  const late = await listen((socket) => waiting.push(socket));
  const good = await listen((socket) => {
    waiting.forEach(greet);
    setTimeout(greet, 50, socket);
  });

  const connection = await dialOnce({ servers: [late, good], noRandomize: true, timeout: 1000 });
  onTestFinished(() => connection.close());
  await sleep(100);

  expect(connection.getServer()).toBe(good);
  expect(connection.isClosed()).toBe(false);
  await connection.flush();
});

it.each([false, true])('closes the socket of a silent server, with TLS first %s', async (first) => {
  const closed: Promise<unknown>[] = [];
  const silent = await listen((socket) => closed.push(once(socket, 'close')));
  const tls = first ? { handshakeFirst: true } : undefined;
  await expect(dialOnce({ servers: silent, timeout: 200, tls })).rejects.toThrow('TIMEOUT');
  expect(await Promise.all(closed)).toHaveLength(1);
});
