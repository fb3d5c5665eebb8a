import { appendFileSync } from 'node:fs';
import { cp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Child, freePort, startLocalServer } from '../../../cli/local-servers/index.js';
import { openClient } from '../../support/databases.js';
import { call } from '../call.js';
import { pause } from '../pause.js';
import type { Balancer } from './balancer.js';
import type { Member } from './member.js';

export interface Surroundings {
  folder: string;
  command: string;
  natsUrl: string;
  balancer: Balancer;
  onIncident: (incident: string) => void;
}

/** The PostgreSQL that was failed over from. Each time it comes back, it is as if for the first. */
export class OldPrimary {
  private running: { stop(): Promise<void> }[] = [];
  private url = '';

  constructor(private readonly around: Surroundings) {}

  /** Sets the server's files aside, and starts it again as a standby, which it then promotes. */
  async failOver(server: Member, url: string) {
    const { folder } = this.around;
    await server.stop();
    for (const name of ['store', 'password'])
      await cp(join(folder, 'postgres', name), join(folder, 'old-files', name), {
        recursive: true,
      });
    await writeFile(join(folder, 'postgres/store/standby.signal'), '');
    await server.start();
    const client = await openClient(url);
    await client.query('SELECT pg_promote()');
    const hasTerm = async () =>
      (await client.query('SELECT 1 FROM account_source_epoch WHERE term > 0')).length > 0;
    for (let tries = 0; !(await hasTerm()); tries++) {
      if (tries === 600) throw new Error('the promoted server began no term');
      await pause(100);
    }
    await client.end();
  }

  /** With a publisher, which the balancer uses as soon as it says that it is ready. */
  async revive() {
    const { folder, command, natsUrl, balancer } = this.around;
    const dataDir = join(folder, 'old-primary');
    await rm(dataDir, { recursive: true, force: true });
    await cp(join(folder, 'old-files'), dataDir, { recursive: true });
    const server = await startLocalServer('postgres', { dataDir });
    this.running.push(server);
    this.url ||= `http://127.0.0.1:${await freePort()}`;
    const env = {
      PORT: new URL(this.url).port,
      NATS_ADDRESS: natsUrl,
      ACCOUNT_DATABASE_URL: server.url,
    };
    const onLine = (line: string) => appendFileSync(join(folder, 'old-primary.log'), `${line}\n`);
    this.running.unshift(
      await Child.start({ path: process.execPath, env }, [command, 'serve', 'account'], { onLine }),
    );
    balancer.add(this.url);
  }

  async bury() {
    let answer;
    for (let tries = 0; tries < 100 && answer?.body?.code !== 'SUPERSEDED'; tries++) {
      answer = await call('GET', `${this.url}/feeds/account/head`, { timeoutMs: 1000 });
      await pause(100);
    }
    if (answer?.body?.code !== 'SUPERSEDED')
      this.around.onIncident('the old primary was not superseded');
    await this.stop();
  }

  async stop() {
    for (const one of this.running.splice(0)) await one.stop();
  }
}
