import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { call } from '../call.js';
import { pause } from '../pause.js';

const CHECK_INTERVAL_MS = 500;
const CHECK_TIMEOUT_MS = 1000;

/**
 * Does what a Kubernetes Service does: each new connection goes to a copy that passed its last
 * readiness check, and stays there whatever becomes of that copy.
 */
export class Balancer {
  url = '';
  private turn = 0;
  private readonly watched = new Set<string>();
  private readonly ready = new Set<string>();
  private readonly closing = new AbortController();
  private readonly server = createServer({ noDelay: true }, (client) => this.route(client));

  static async open(copyUrls: string[]) {
    const balancer = new Balancer();
    await once(balancer.server.listen(0, '127.0.0.1'), 'listening');
    balancer.url = `http://127.0.0.1:${(balancer.server.address() as AddressInfo).port}`;
    for (const url of copyUrls) balancer.add(url);
    return balancer;
  }

  add(url: string) {
    if (!this.watched.has(url)) void this.watch(url);
    this.watched.add(url);
  }

  close() {
    this.closing.abort();
    this.server.close();
  }

  private async watch(url: string) {
    const { signal } = this.closing;
    while (!signal.aborted) {
      const { status } = await call('GET', `${url}/readyz`, { timeoutMs: CHECK_TIMEOUT_MS });
      if (status === 200) this.ready.add(url);
      else this.ready.delete(url);
      await pause(CHECK_INTERVAL_MS, signal);
    }
  }

  private route(client: Socket) {
    const url = [...this.ready][this.turn++ % this.ready.size];
    if (url === undefined) {
      client.resetAndDestroy();
      return;
    }
    const { hostname, port } = new URL(url);
    const copy = connect({ host: hostname, port: Number(port), noDelay: true });
    pipeline(client, copy, client, () => {
      client.destroy();
      copy.destroy();
    });
  }
}
