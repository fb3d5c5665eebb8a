import { once } from 'node:events';
import { createServer as createHttpServer, type IncomingMessage } from 'node:http';
import { connect, createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { Endpoint } from './endpoint.js';

async function listen(server: Server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

export type Direction = 'up' | 'down';

/** Stands in front of one of the test's own servers. `up` is toward the server. */
export class TcpProxy {
  url = '';
  /** Sees each chunk, and returns what to forward. */
  tap: (chunk: Buffer, direction: Direction) => Buffer | undefined = (chunk) => chunk;
  /** How long a chunk is held up, and all that is behind it. */
  holdMs: (chunk: Buffer) => number = () => 0;
  private frozen = false;
  private readonly links = new Set<{ client: Socket; upstream: Socket; dead: boolean }>();
  private readonly server: Server;

  private constructor(private readonly target: URL) {
    this.server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
      const upstream = connect({ host: target.hostname, port: Number(target.port), noDelay: true });
      const link = { client, upstream, dead: this.frozen };
      this.links.add(link);
      for (const [from, to, direction] of [
        [client, upstream, 'up'],
        [upstream, client, 'down'],
      ] as const) {
        from.on('data', (chunk) => {
          const forwarded = link.dead ? undefined : this.tap(chunk, direction);
          if (forwarded === undefined) return;
          const holdMs = this.holdMs(forwarded);
          if (holdMs === 0) return void to.write(forwarded);
          from.pause();
          setTimeout(() => to.write(forwarded, () => from.resume()), holdMs);
        });
        for (const event of ['end', 'close', 'error']) {
          from.on(event, () => {
            if (link.dead) return;
            this.links.delete(link);
            to.end();
          });
        }
      }
    });
  }

  /** The caller closes it. Tests use `tcpProxy`. */
  static async open(targetUrl: string) {
    const target = new URL(targetUrl);
    const proxy = new TcpProxy(target);
    const port = await listen(proxy.server);
    proxy.url = Object.assign(new URL(target), { port }).href.replace(/\/$/, '');
    return proxy;
  }

  /** Stops forwarding and keeps sockets open. The connections of this time never work again. */
  freeze() {
    this.frozen = true;
    for (const link of this.links) link.dead = true;
  }

  /** New connections work again. */
  thaw() {
    this.frozen = false;
  }

  /** New connections lead to another of the test's servers. Those that are open stay as they are. */
  moveTo(targetUrl: string) {
    this.target.port = new URL(targetUrl).port;
  }

  cut() {
    for (const { client, upstream } of this.links) {
      client.destroy();
      upstream.destroy();
    }
    this.links.clear();
  }

  close() {
    this.server.close();
    this.cut();
  }
}

export async function tcpProxy(targetUrl: string) {
  const proxy = await TcpProxy.open(targetUrl);
  onTestFinished(() => proxy.close());
  return proxy;
}

/** For a tap that reads SQL. MySQL offers TLS unasked, and a URL with no `sslmode` takes the offer. */
export const sqlProxy = (databaseUrl: string) => tcpProxy(`${databaseUrl}?sslmode=disable`);

type Rewrite = (request: IncomingMessage, answer: string) => string | Promise<string>;

/** Stands in front of a service, and can change or hold back its successful answers. */
export async function httpProxy(targetUrl: string) {
  const target = new Endpoint(targetUrl);
  const proxy = { url: '', rewrite: ((_, answer) => answer) as Rewrite };
  const server = createHttpServer((request, response) => {
    (async () => {
      const body = await buffer(request);
      const answer = await target.call(
        request.method!,
        request.url!,
        body.length ? body : undefined,
      );
      const text = answer.status === 200 ? await proxy.rewrite(request, answer.text) : answer.text;
      response
        .writeHead(answer.status, { 'content-type': answer.headers['content-type'] })
        .end(text);
    })().catch(() => response.destroy());
  });
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  proxy.url = `http://127.0.0.1:${await listen(server)}`;
  return proxy;
}
