import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { dialOnce } from '../../shared/jetstream/dial.js';
import { testBroker } from '../support/embedded.js';
import { sharedUrl } from '../support/servers.js';
import { Site } from '../support/site.js';
import { eventually } from '../support/wait.js';

test('a dial to a NATS server that accepts and says nothing leaves no socket open', async () => {
  const accepted: Socket[] = [];
  const silent = createServer((socket) => accepted.push(socket.resume())).listen(0, '127.0.0.1');
  onTestFinished(() => void silent.close());
  await once(silent, 'listening');

  testBroker({ NATS_ADDRESS: `127.0.0.1:${(silent.address() as AddressInfo).port}` });
  await eventually(() => expect(accepted[0]?.destroyed).toBe(true));
});

test('nor does it when the next server answers, whose socket stays', async () => {
  const accepted: Socket[] = [];
  const silent = createServer((socket) => accepted.push(socket.resume())).listen(0, '127.0.0.1');
  onTestFinished(() => void silent.close());
  await once(silent, 'listening');

  const { host } = new URL(sharedUrl('nats'));
  const servers = [`127.0.0.1:${(silent.address() as AddressInfo).port}`, host];
  const connection = await dialOnce({ servers, noRandomize: true, timeout: 2000 });
  onTestFinished(() => connection.close());
  await eventually(() => expect(accepted[0]?.destroyed).toBe(true));
  await connection.flush();
});

test('a service that is waiting for a rival migration stops cleanly', async () => {
  const site = await Site.create('postgres', { processes: true });
  const rival = await site.database.begin();
  await rival.query('SELECT pg_advisory_xact_lock(7165066974239419494)');
  const accounts = await (await site.copy('account')).launch();
  await eventually(async () => expect(await site.database.lockWaiters()).toBe(1));
  await accounts.stop();
});
