import { appendFileSync, mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import {
  Child,
  freePort,
  startLocalServer,
  type LocalServer,
  type ServerKind,
} from '../../../cli/local-servers/index.js';
import { TcpProxy } from '../../support/proxies.js';
import type { Load, Source } from '../history.js';
import { Balancer } from './balancer.js';
import { Member } from './member.js';
import { OldPrimary } from './old-primary.js';

/** npm runs a script from the package's root. */
const COMMAND = resolve('dist/cli/main.js');

export interface Copy {
  name: string;
  url: string;
}

/** The connections from one copy of a service to one thing that it depends on. */
export interface Link {
  from: string;
  to: string;
  proxy: TcpProxy;
}

/** Where clients find the system. Faults are injected on other links than theirs. */
export interface Addresses {
  databases: Record<Source, string>;
  balancers: Record<'account' | 'security', string>;
  /** The copies that host each source. For `risk`, they are the gateways. */
  hosts: Record<Source, Copy[]>;
}

/** By setting, what a service depends on. */
type Dependencies = Record<string, Copy>;

/** Three servers, two copies of each publisher and three gateways, with a proxy on every link. */
export class System {
  readonly servers: Member[] = [];
  readonly services: Member[] = [];
  readonly links: Link[] = [];
  /** Those that faults have made. */
  readonly loads: Load[] = [];
  databases!: Addresses['databases'];
  oldPrimary!: OldPrimary;
  private readonly balancers: Balancer[] = [];

  constructor(
    private readonly folder: string,
    private readonly onIncident: (incident: string) => void,
  ) {}

  /** Resolves before the services are ready. Call `stop` even if it fails. */
  async start(signal: AbortSignal): Promise<Addresses> {
    const nats = await this.startServer('nats', signal);
    const postgres = await this.startServer('postgres', signal);
    const mariadb = await this.startServer('mariadb', signal);

    const account = await this.startCopies('account', 2, {
      NATS_ADDRESS: nats,
      ACCOUNT_DATABASE_URL: postgres,
    });
    const security = await this.startCopies('refdata', 2, {
      NATS_ADDRESS: nats,
      REFDATA_DATABASE_URL: mariadb,
    });
    const balancers = {
      account: await this.balance(account),
      security: await this.balance(security),
    };
    const risk = await this.startCopies('subscriber', 3, {
      NATS_ADDRESS: nats,
      RISK_DATABASE_URL: postgres,
      ACCOUNT_SERVICE_URL: { name: 'account', url: balancers.account },
      REFERENCE_DATA_URL: { name: 'refdata', url: balancers.security },
    });
    this.databases = { account: postgres.url, security: mariadb.url, risk: postgres.url };
    const { folder, onIncident } = this;
    this.oldPrimary = new OldPrimary({
      folder,
      onIncident,
      command: COMMAND,
      natsUrl: nats.url,
      balancer: this.balancers[0]!,
    });
    return { databases: this.databases, balancers, hosts: { account, security, risk } };
  }

  member(name: string) {
    return [...this.servers, ...this.services].find((member) => member.name === name)!;
  }

  tmpdirOf(service: string) {
    return join(this.folder, `${service}-tmp`);
  }

  async stop() {
    await (this.oldPrimary as OldPrimary | undefined)?.stop();
    await Promise.all(this.services.map((service) => service.kill()));
    for (const { proxy } of this.links) proxy.close();
    for (const balancer of this.balancers) balancer.close();
    // A PostgreSQL that is killed leaves its shared memory behind.
    await Promise.all(this.servers.map((server) => server.stop()));
  }

  private async startServer(kind: ServerKind, signal: AbortSignal): Promise<Copy> {
    const options = { dataDir: join(this.folder, kind), port: await freePort(), signal };
    let server!: LocalServer;
    const launch = async () => (server = await startLocalServer(kind, options));
    const member = new Member(kind, launch, this.onIncident);
    this.servers.push(member);
    await member.start();
    return { name: kind, url: server.url };
  }

  private async startCopies(service: string, count: number, dependencies: Dependencies) {
    const copies: Copy[] = [];
    for (let number = 1; number <= count; number++) {
      copies.push(await this.startCopy(service, `${service}-${number}`, dependencies));
    }
    return copies;
  }

  /** It is given addresses and nothing else, so every other setting has its default. */
  private async startCopy(service: string, name: string, dependencies: Dependencies) {
    const env: NodeJS.ProcessEnv = {
      PORT: String(await freePort()),
      TMPDIR: this.tmpdirOf(service),
    };
    mkdirSync(this.tmpdirOf(service), { recursive: true });
    for (const [setting, target] of Object.entries(dependencies)) {
      const proxy = await TcpProxy.open(target.url);
      this.links.push({ from: name, to: target.name, proxy });
      env[setting] = proxy.url;
    }
    const onLine = (line: string) => appendFileSync(join(this.folder, `${name}.log`), `${line}\n`);
    const launch = () =>
      Child.start({ path: process.execPath, env }, [COMMAND, 'serve', service], { onLine });
    const member = new Member(name, launch, this.onIncident);
    this.services.push(member);
    await member.start();
    return { name, url: `http://127.0.0.1:${env.PORT}` };
  }

  private async balance(copies: Copy[]) {
    const balancer = await Balancer.open(copies.map(({ url }) => url));
    this.balancers.push(balancer);
    return balancer.url;
  }
}
