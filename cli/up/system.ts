import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { RUN_BY_SETTING } from '../../services/console/places/index.js';
import { ControlfeedError, messageOf } from '../../shared/base/index.js';
import {
  Child,
  describeExit,
  endOrphan,
  failure,
  freePort,
  isPortFree,
  LogFile,
  startLocalServer,
  type ChildOptions,
  type Exit,
  type LocalServer,
} from '../local-servers/index.js';
import { keepOutOfGit, writeEnvFile } from './env-file.js';
import { Keeper, type KeeperOptions, type Kept } from './keeper.js';
import { describeLogLine } from './log-line.js';
import {
  addressesOf,
  movedTo,
  urlSettingsOf,
  type Plan,
  type PlannedServer,
  type PlannedService,
} from './plan.js';
import { untilReady } from './readiness.js';
import { filesOf, writeRunFile } from './run-file.js';
import type { Screen } from './screen.js';
import { howToReach, welcome, type StartedServer } from './welcome.js';

/** How a service, and `up` itself, ends when a setting is wrong. */
export const BAD_SETTING_EXIT_CODE = 2;

const STILL_STARTING = /code=(SERVICE_UNAVAILABLE|SOURCE_NOT_READY)|stream not found/;

export interface SystemOptions {
  readonly plan: Plan;
  /** The caller holds the claim on it. */
  readonly dataDir: string;
  readonly env: NodeJS.ProcessEnv;
  readonly entry: string;
  readonly screen: Screen;
  /** Whoever aborts it, the system or its caller, gives the reason for the end. */
  readonly ending: AbortController;
}

/** The servers and services of one run. */
export class System {
  readonly #servers: Keeper<LocalServer>[] = [];
  readonly #services: Keeper<Child>[] = [];
  readonly #logDir: string;
  readonly #suffix = randomBytes(4).toString('hex');
  #wasReady = false;

  constructor(private readonly options: SystemOptions) {
    this.#logDir = join(options.dataDir, 'logs');
  }

  /** Returns once `ending` has aborted and every process has gone. */
  async run(): Promise<void> {
    const { ending, screen } = this.options;
    try {
      await this.#start();
      if (!ending.signal.aborted) await once(ending.signal, 'abort');
    } catch (error) {
      ending.abort(error);
    }
    if (this.#servers.length + this.#services.length > 0) screen.say('Stopping');
    // Services first: they finish their writes through the servers.
    await Promise.all(this.#services.map((keeper) => keeper.stop()));
    await Promise.all(this.#servers.map((keeper) => keeper.stop()));
  }

  async #start(): Promise<void> {
    const { dataDir, screen } = this.options;
    const { signal } = this.options.ending;
    await keepOutOfGit(dataDir);
    await mkdir(this.#logDir, { recursive: true });
    const plan = { ...this.options.plan, services: await this.#clearTheWay() };

    signal.throwIfAborted();
    const servers = await Promise.all(plan.servers.map((server) => this.#startServer(server)));
    const addresses = addressesOf(plan.services);
    const wiring = Object.fromEntries<string>([
      ...servers.flatMap(({ settings, server }) => settings.map((n) => [n, server.url] as const)),
      ...addresses.map(({ urlSetting, url }) => [urlSetting, url] as const),
      ['LAKE_URL', plan.lakeUrl ?? join(dataDir, 'lake')],
      [RUN_BY_SETTING, pathToFileURL(dataDir).href],
    ]);
    const env = { ...this.options.env, ...wiring };
    const envFile = join(dataDir, 'env');
    for (const name of await writeEnvFile(envFile, plan.definitions, this.options.env, wiring)) {
      screen.warn(`${envFile} lacks ${name}, which has a space in it. Set it beside that file.`);
    }

    const replicaIdOf = (name: string): string => this.#replicaIdOf(name);
    await writeRunFile({ ...this.options, servers, services: plan.services, replicaIdOf });

    signal.throwIfAborted();
    screen.say(`Starting ${addresses.map(({ name }) => name).join(', ')}`);
    const [ways] = await Promise.all([
      Promise.all(servers.map((server) => howToReach(server, env))),
      ...plan.services.map((service) => this.#startService(service, env)),
      untilReady(addresses, signal, (message) => screen.say(message)),
    ]);
    const text = await welcome(plan, ways, { env, envFile, logDir: this.#logDir });
    signal.throwIfAborted();
    this.#wasReady = true;
    screen.say(text);
    await this.#startReconciler(env);
  }

  /** It starts last, so that its first run finds every replica there. */
  async #startReconciler(env: NodeJS.ProcessEnv): Promise<void> {
    const { screen, ending } = this.options;
    await endOrphan(this.#pidFile('reconciler'), 'SIGTERM');
    await this.#keepCommand('reconciler', 'The reconciler', ['reconcile', '--every', '60s'], {
      env,
      onLine: (line, stream) => {
        const isNews = stream === 'stderr' || /^(FINDING|UNCOVERED) /.test(line);
        if (isNews && !ending.signal.aborted) screen.warnUnlessRepeated(`[reconciler] ${line}`);
      },
    });
  }

  /** Returns the services, each with a port that is free. */
  async #clearTheWay(): Promise<PlannedService[]> {
    const { services } = this.options.plan;
    await Promise.all(services.map(({ name }) => endOrphan(this.#pidFile(name), 'SIGTERM')));
    const placed: PlannedService[] = [];
    for (const service of services) {
      const { name, host, port, movable } = service;
      const rivals = [
        ...placed,
        ...services.filter((other) => !other.movable && other !== service),
      ];
      const isTaken =
        rivals.some((other) => other.port === port) || !(await isPortFree(port, host));
      if (isTaken && !movable) {
        throw failure(
          `Port ${port}, for the ${name} service, is in use. Stop what listens there, ` +
            `or choose another with ${urlSettingsOf(service)}=http://127.0.0.1:<port>.`,
        );
      }
      placed.push(isTaken ? movedTo(await freePort(), service) : service);
    }
    return placed;
  }

  async #startServer(planned: PlannedServer): Promise<StartedServer> {
    const { dataDir, env, screen, ending } = this.options;
    const keeper = this.#keep<LocalServer>(planned.title, {
      launch: (previous) =>
        startLocalServer(planned.kind, {
          dataDir: join(dataDir, planned.kind),
          // The services were told this port, and are not restarted with the server.
          port: previous?.port,
          env,
          signal: ending.signal,
          report: previous === undefined ? (message) => screen.say(message) : undefined,
        }),
      onDeath: (exit, { logFile }) => this.#onDeath(planned.title, exit, logFile),
    });
    this.#servers.push(keeper);
    return { ...planned, server: await keeper.launched };
  }

  #startService(
    { name, members, host, port }: PlannedService,
    env: NodeJS.ProcessEnv,
  ): Promise<void> {
    const { screen, ending } = this.options;
    const args = ['serve', ...members.map((member) => member.name)];
    return this.#keepCommand(name, `The ${name} service`, args, {
      env: { ...env, HOST: host, PORT: String(port), REPLICA_ID: this.#replicaIdOf(name) },
      onLine: (line, stream) => {
        // Services that stop together warn that they have lost each other.
        if (ending.signal.aborted && stream === 'stdout') return;
        const text = describeLogLine(name, line);
        // Services that start together wait for each other. A wait that lasts is reported anyway.
        if (text === undefined || (!this.#wasReady && STILL_STARTING.test(text))) return;
        screen.warnUnlessRepeated(text);
      },
    });
  }

  /** Keeps one of our own commands running, with a log and a pid file that are called `name`. */
  async #keepCommand(
    name: string,
    title: string,
    args: readonly string[],
    { env, onLine }: Pick<ChildOptions, 'onLine'> & { env: NodeJS.ProcessEnv },
  ): Promise<void> {
    const { entry, ending } = this.options;
    const log = new LogFile(filesOf(this.options.dataDir, name).log);
    const keeper = this.#keep<Child>(title, {
      launch: () =>
        Child.start({ path: process.execPath, env }, [entry, ...args], {
          pidFile: this.#pidFile(name),
          onLine: (line, stream) => {
            log.write(line);
            onLine?.(line, stream);
          },
        }),
      onDeath: (exit) => {
        // From the reconciler, the same code means that it could not finish a run.
        if (args[0] === 'serve' && exit.code === BAD_SETTING_EXIT_CODE) {
          ending.abort(new ControlfeedError('INVALID_SETTING', `${title} refused a setting.`));
        } else this.#onDeath(title, exit, log.path);
      },
    });
    this.#services.push(keeper);
    await keeper.launched;
  }

  #keep<T extends Kept>(
    title: string,
    options: Pick<KeeperOptions<T>, 'launch' | 'onDeath'>,
  ): Keeper<T> {
    const { screen, ending } = this.options;
    return new Keeper({
      ...options,
      ending: ending.signal,
      onRelaunch: () => screen.warn(`${title} was restarted.`),
      onFailedRelaunch: (error) => screen.warnUnlessRepeated(messageOf(error)),
    });
  }

  #onDeath(title: string, exit: Exit, logFile: string): void {
    const news = `${title} ${describeExit(exit)}. Its log is ${logFile}`;
    if (this.#wasReady) this.options.screen.warn(news);
    else this.options.ending.abort(failure(news));
  }

  #pidFile(name: string): string {
    return filesOf(this.options.dataDir, name).pidFile;
  }

  /** By the name of its service, so that advice about a replica can lead to its process. */
  #replicaIdOf(name: string): string {
    const given = this.options.env.REPLICA_ID?.trim() ?? '';
    return given === '' ? `${name}-${this.#suffix}` : given;
  }
}
