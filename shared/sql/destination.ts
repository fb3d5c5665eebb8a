import { invariant, messageOf, withDeadline } from '../base/index.js';
import {
  CONNECT_TIMEOUT_MS,
  type Connection,
  type Dialect,
  type Pool,
  type PoolOptions,
} from './dialect.js';
import { flag } from './row.js';
import { sql } from './statement.js';
import { withTlsFallback, type TlsMemory } from './tls-fallback.js';
import { tlsWaysOf, type TlsWays } from './tls.js';
import { hostsOf, TARGET_PARAMETER, wordIn } from './url.js';

/** Those of libpq's that a primary can satisfy. Nothing here can work on a standby. */
const TARGETS = ['any', 'read-write', 'primary', 'prefer-standby'] as const;

interface Host extends TlsMemory {
  readonly url: URL;
}

/**
 * Where a URL leads. Of several hosts it takes the first that is a primary, and keeps to that one for as long as
 * it is. All the pools of a source share the choice, so that none confirms replicas where another does not write.
 */
export class Destination {
  private readonly hosts: readonly Host[];
  private readonly ways: TlsWays;
  private readonly mustWrite: boolean;
  private readonly vetted = new WeakSet<object>();
  private current: Host;
  private searching: Promise<void> | undefined;

  constructor(
    url: URL,
    private readonly dialect: Dialect,
    isForWriter: boolean,
  ) {
    this.ways = tlsWaysOf(url);
    this.mustWrite = wordIn(url, TARGET_PARAMETER, TARGETS) === 'read-write' || isForWriter;
    this.hosts = hostsOf(url).map((one) => ({ url: one, usesTls: this.ways[0] !== undefined }));
    invariant(this.hosts[0] !== undefined, 'a URL has a host');
    this.current = this.hosts[0];
  }

  /** The host, port and database. */
  get address(): string {
    return this.current.url.host + this.current.url.pathname;
  }

  open(options: PoolOptions): Pool {
    let host = this.current;
    let pool = this.openAt(host, options);
    if (this.hosts.length === 1) return pool;

    let isClosed = false;
    const acquire: Pool['acquire'] = async (schemas) => {
      if (host !== this.current && !isClosed) {
        // Its host is no primary any more, so there is nothing to wait for there.
        pool.close().catch(() => undefined);
        pool = this.openAt((host = this.current), options);
      }
      return this.vet(await pool.acquire(schemas));
    };
    return {
      acquire: (schemas) => {
        const tried = this.current;
        return acquire(schemas).catch(async (error: unknown) => {
          if (isClosed) throw error;
          await (this.searching ??= this.search().finally(() => (this.searching = undefined)));
          if (this.current === tried) throw error;
          return acquire(schemas);
        });
      },
      close() {
        isClosed = true;
        return pool.close();
      },
    };
  }

  /** The current host is asked first, on a new connection, since a pool also fails when it is only busy. */
  private async search(): Promise<void> {
    const faults: string[] = [];
    let cause: unknown;
    for (const host of new Set([this.current, ...this.hosts])) {
      const pool = this.openAt(host, { size: 1 });
      try {
        (await this.vet(await pool.acquire([]))).destroy();
        this.current = host;
        return;
      } catch (error) {
        faults.push(`${host.url.host}: ${messageOf(error)}`);
        cause = error;
      } finally {
        pool.close().catch(() => undefined);
      }
    }
    throw new Error(`no host of the URL is a primary (${faults.join('; ')})`, { cause });
  }

  private async vet(connection: Connection): Promise<Connection> {
    if (this.vetted.has(connection.identity)) return connection;
    const { dialect } = this;
    const unfit = this.mustWrite ? dialect.isSessionReadOnly : dialect.isReadOnly;
    const asked = connection.run(sql`SELECT ${unfit} AS is_unfit`.render(dialect).text);
    try {
      const late = (): Error => new Error(`no answer in ${CONNECT_TIMEOUT_MS} ms`);
      const { rows } = await withDeadline(asked, CONNECT_TIMEOUT_MS, late);
      if (flag(rows[0] ?? {}, 'is_unfit')) throw new Error('it is read-only');
    } catch (error) {
      connection.destroy();
      throw error;
    }
    this.vetted.add(connection.identity);
    return connection;
  }

  private openAt(host: Host, options: PoolOptions): Pool {
    const { dialect, ways } = this;
    if (ways.length === 1) return dialect.connect(host.url, options, ways[0]);
    const tls = dialect.connect(host.url, options, ways[0] ?? ways[1]);
    const plain = dialect.connect(host.url, options, undefined);
    return withTlsFallback(dialect, { tls, plain }, host);
  }
}
