import { randomBytes } from 'node:crypto';
import { expect, onTestFailed, onTestFinished } from 'vitest';
import { DEFINITIONS } from '../../cli/definitions.js';
import { freePort } from '../../cli/local-servers/index.js';
import { accountService } from '../../services/account-outbox-publisher/service.js';
import { consoleService } from '../../services/console/service.js';
import { subscriberService } from '../../services/control-feed-subscriber/gateway/service.js';
import { lakeWriterService } from '../../services/control-feed-subscriber/lake-writer/service.js';
import { refdataService } from '../../services/refdata-outbox-publisher/service.js';
import { startService } from '../../shared/runtime/service.js';
import { spawnCommand, type Env } from './command.js';
import { TestDatabase, type DatabaseKind } from './databases.js';
import { Endpoint } from './endpoint.js';
import { readJournal, stocksIn } from './oracle.js';
import { sharedUrl } from './servers.js';
import { eventually } from './wait.js';

const SERVICES = {
  account: accountService,
  refdata: refdataService,
  subscriber: subscriberService(DEFINITIONS),
  'lake-writer': lakeWriterService(DEFINITIONS),
  console: consoleService(DEFINITIONS),
};
type ServiceName = keyof typeof SERVICES;

/** How many stocks the built-in seed has. */
export const SEEDED_STOCKS = 10;

/** One copy of a service. It keeps its port and settings across restarts. */
export class Copy extends Endpoint {
  /** Of another build, and a command to run it under. Only for a process. */
  entry: string | undefined;
  wrapper: string[] = [];
  private inProcessLog = '';
  private running: { stop(): Promise<unknown> } | undefined;
  private spawned: ReturnType<typeof spawnCommand> | undefined;

  constructor(
    private readonly name: ServiceName,
    private readonly env: Env,
    private readonly asProcess: boolean,
  ) {
    super(`http://127.0.0.1:${env.PORT}`);
    onTestFinished(() => (asProcess ? undefined : this.stop()));
    onTestFailed(() => console.error(`${name} at ${this.url}:\n${this.log.slice(-4000)}`));
  }

  get log() {
    return this.spawned
      ? this.spawned.output.stdout + this.spawned.output.stderr
      : this.inProcessLog;
  }

  get pid() {
    return this.process.child.pid!;
  }

  /** Resolves once it listens. */
  async launch(overrides: Env = {}) {
    const env = { ...this.env, ...overrides };
    if (this.asProcess) {
      this.spawned = spawnCommand(['serve', this.name], env, this.entry, this.wrapper);
      await eventually(() => this.get('/healthz'));
    } else {
      const logTo = { write: (line: string) => void (this.inProcessLog += line) };
      this.running = await startService(SERVICES[this.name], env, { logTo });
    }
    return this;
  }

  async ready() {
    await eventually(() => this.ok('GET', '/readyz'));
    return this;
  }

  async start(overrides?: Env) {
    return (await this.launch(overrides)).ready();
  }

  async stop() {
    if (!this.asProcess) {
      await this.running?.stop();
      return;
    }
    this.signal('SIGTERM');
    expect((await this.process.exited).code).toBe(0);
  }

  async kill() {
    this.signal('SIGKILL');
    await this.process.exited;
  }

  signal(signal: NodeJS.Signals) {
    this.process.child.kill(signal);
  }

  /** Resolves when its process ends, however that comes about. */
  get exited() {
    return this.process.exited;
  }

  private get process() {
    if (this.spawned === undefined) throw new Error('this site runs no processes');
    return this.spawned;
  }
}

export interface SiteOptions {
  /** Run the built services as processes, which can be killed and paused. */
  processes?: boolean;
  natsUrl?: string;
  databaseServerUrl?: string;
  env?: Env;
}

/** One environment: a database for all three sources, a namespace, and the services that a test starts. */
export class Site {
  private constructor(
    readonly database: TestDatabase,
    readonly env: Env,
    private readonly processes: boolean,
    private readonly firstPorts: Map<ServiceName, number>,
  ) {}

  static async create(kind: DatabaseKind, options: SiteOptions = {}) {
    const database = await TestDatabase.create(kind, options.databaseServerUrl);
    const ports = {
      account: await freePort(),
      refdata: await freePort(),
      subscriber: await freePort(),
    };
    const env = {
      NATS_ADDRESS: options.natsUrl ?? sharedUrl('nats'),
      CONTROLFEED_NAMESPACE: `t${randomBytes(5).toString('hex')}`,
      ACCOUNT_DATABASE_URL: database.url,
      REFDATA_DATABASE_URL: database.url,
      RISK_DATABASE_URL: database.url,
      ACCOUNT_SERVICE_URL: `http://127.0.0.1:${ports.account}`,
      REFERENCE_DATA_URL: `http://127.0.0.1:${ports.refdata}`,
      SUBSCRIBER_URL: `http://127.0.0.1:${ports.subscriber}`,
      ...options.env,
    };
    const firstPorts = new Map(Object.entries(ports) as [ServiceName, number][]);
    return new Site(database, env, options.processes ?? false, firstPorts);
  }

  /** The first copy of each service gets the port that the settings name. */
  async copy(name: ServiceName, env: Env = {}) {
    const first = env.PORT === undefined ? this.firstPorts.get(name) : undefined;
    if (first !== undefined) this.firstPorts.delete(name);
    const PORT = String(first ?? (await freePort()));
    return new Copy(name, { ...this.env, PORT, ...env }, this.processes);
  }

  async start(name: ServiceName, env?: Env) {
    return (await this.copy(name, env)).start();
  }

  /** A gateway that is ready, with a consumer on every stream. */
  async gateway(env?: Env) {
    const gateway = await this.start('subscriber', env);
    await streaming(gateway);
    return gateway;
  }

  async publishers() {
    const [accounts, refdata] = await Promise.all([this.start('account'), this.start('refdata')]);
    return { accounts, refdata };
  }

  async startAll(gatewayEnv?: Env) {
    return { site: this, ...(await this.publishers()), gateway: await this.gateway(gatewayEnv) };
  }

  /** Waits for gateways to reach the head, checks them against the journal's fold, and returns that. */
  async converged(refdata: Endpoint, ...gateways: Endpoint[]) {
    const held = new Map<Endpoint, unknown>();
    await eventually(async () => {
      const { epoch, version, hash } = await refdata.head();
      for (const gateway of gateways) {
        expect(await gateway.replica()).toMatchObject({
          ready: true,
          epoch,
          watermark: version,
          hash,
        });
        const { ready, securities } = await gateway.ok('GET', '/risk/control/snapshot');
        expect(ready).toBe(true);
        held.set(gateway, new Map(securities.map((s: any) => [s.ticker, s.companyName])));
      }
    });
    const stocks = stocksIn(await readJournal(this.database));
    for (const gateway of gateways) expect(held.get(gateway)).toEqual(stocks);
    return stocks;
  }
}

export function streaming(gateway: Endpoint) {
  return eventually(async () => {
    const { sources } = await gateway.ok('GET', '/replica');
    for (const source of Object.values(sources)) {
      expect(source).toMatchObject({ ready: true, streaming: true });
    }
  });
}

/** Proves that the stream carries deltas: the journal fallback could otherwise hide a dead one. */
export async function expectStreamWorks(refdata: Endpoint, ...gateways: Endpoint[]) {
  const applied = () =>
    Promise.all(
      gateways.map((g) => g.metric('replica_deltas_total', { source: 'security', via: 'stream' })),
    );
  const before = await applied();
  await eventually(async () => {
    await refdata.putStock('PING', randomBytes(4).toString('hex'));
    for (const [at, count] of (await applied()).entries())
      expect(count).toBeGreaterThan(before[at]!);
  });
}
