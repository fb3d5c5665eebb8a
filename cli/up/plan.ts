import { isIPv4 } from 'node:net';
import { z } from 'zod';
import type { SourceDefinition } from '../../shared/feed/index.js';
import { isLoopback } from '../../shared/runtime/loopback.js';
import { invalidSetting, optionalText, Settings, urlOf } from '../../shared/runtime/settings.js';
import { SUITES, type ServerKind } from '../local-servers/index.js';

interface ServiceRow {
  /** What follows `serve`. */
  readonly name: string;
  /** The setting by which the others find it. */
  readonly urlSetting: string;
  readonly usualPort: number;
  /** No outside client counts on its port, so any will do if the usual one is taken. */
  readonly movable?: boolean;
}

const SERVICES: readonly ServiceRow[] = [
  { name: 'account', urlSetting: 'ACCOUNT_SERVICE_URL', usualPort: 18088 },
  { name: 'refdata', urlSetting: 'REFERENCE_DATA_URL', usualPort: 18085 },
  { name: 'subscriber', urlSetting: 'SUBSCRIBER_URL', usualPort: 18110 },
  { name: 'lake-writer', urlSetting: 'LAKE_WRITER_URL', usualPort: 18120, movable: true },
  { name: 'console', urlSetting: 'CONSOLE_URL', usualPort: 18100, movable: true },
];

/** Each setting that a server can supply, with the other ways in which a user can give that. */
type Supplies = Readonly<Record<string, readonly string[]>>;

const SERVERS: readonly { kind: ServerKind; supplies: Supplies }[] = [
  { kind: 'nats', supplies: { NATS_ADDRESS: ['NATS_BROKER_HOST'] } },
  { kind: 'postgres', supplies: { ACCOUNT_DATABASE_URL: [], RISK_DATABASE_URL: [] } },
  { kind: 'mariadb', supplies: { REFDATA_DATABASE_URL: [] } },
];

export interface PlannedService {
  readonly name: string;
  readonly urlSetting: string;
  readonly url: string;
  /** What it listens on. */
  readonly host: string;
  readonly port: number;
  readonly movable: boolean;
}

export interface PlannedServer {
  readonly kind: ServerKind;
  readonly title: string;
  /** The settings that the user left unset, and that take its URL. */
  readonly settings: readonly string[];
}

export interface Plan {
  readonly servers: readonly PlannedServer[];
  readonly services: readonly PlannedService[];
  readonly needsToken: boolean;
  /** Absent if it is to be in the data folder. */
  readonly lakeUrl: string | undefined;
}

const EVERY_INTERFACE = ['0.0.0.0', '::'];

const hostSetting = z
  .string()
  .refine((host) => isLoopback(host) || EVERY_INTERFACE.includes(host), {
    error: 'expected a loopback address, 0.0.0.0 or ::, since up reaches its services on loopback',
  })
  .optional();

const urlSetting = urlOf('http')
  .refine((url) => isLoopback(url.hostname), {
    error: 'expected a loopback URL, since up runs this service itself',
  })
  .refine((url) => url.port !== '0', { error: 'expected a port other than 0' })
  .optional();

/** Decides what to start and where, with the user's `own` sources too. It starts nothing. */
export function makePlan(env: NodeJS.ProcessEnv, own: readonly SourceDefinition[] = []): Plan {
  const settings = new Settings(env);
  const isSet = (name: string): boolean =>
    [name, `${name}_FILE`].some((form) => settings.get(form, optionalText) !== undefined);

  const servers = SERVERS.map(({ kind, supplies }) => ({
    kind,
    title: SUITES[kind].title,
    settings: Object.entries({ ...supplies, ...databasesOn(kind, own) })
      .filter(([name, otherNames]) => ![name, ...otherNames].some(isSet))
      .map(([name]) => name),
  })).filter((server) => server.settings.length > 0);

  const lakeUrl = settings.get('LAKE_URL', optionalText);
  const ownRows = own.map(({ name, port, settings: { serviceUrl } }) => ({
    name,
    urlSetting: serviceUrl,
    usualPort: port,
    movable: true,
  }));
  const services = [...SERVICES, ...ownRows]
    .filter(({ name }) => name !== 'lake-writer' || lakeUrl !== 'none')
    .map((row) => placeService(row, settings));
  const fixed = services.filter(({ movable }) => !movable);
  for (const service of fixed) {
    const rival = fixed.find((other) => other !== service && other.port === service.port);
    if (rival !== undefined) {
      const names = `${service.urlSetting} and ${rival.urlSetting}`;
      throw invalidSetting(names, `expected different ports, and both are on ${service.port}`);
    }
  }
  return { servers, services, lakeUrl, needsToken: isSet('AUTH_TOKENS') };
}

/** A user's source goes on PostgreSQL, unless its migrations are for MariaDB alone. */
function databasesOn(kind: ServerKind, own: readonly SourceDefinition[]): Supplies {
  const kindOf = ({ table }: SourceDefinition): ServerKind =>
    table.migrations.every(({ postgres }) => postgres !== undefined) ? 'postgres' : 'mariadb';
  return Object.fromEntries(
    own
      .filter((definition) => kindOf(definition) === kind)
      .map(({ settings }) => settings.databaseUrl)
      .filter((name) => !SERVERS.some(({ supplies }) => name in supplies))
      .map((name) => [name, []]),
  );
}

function placeService(row: ServiceRow, settings: Settings): PlannedService {
  const host = settings.get('HOST', hostSetting);
  const given = settings.get(row.urlSetting, urlSetting);
  const isEverywhere = host !== undefined && EVERY_INTERFACE.includes(host);
  const address = addressOf(given?.hostname ?? (isEverywhere ? undefined : host) ?? 'localhost');
  const port = given === undefined ? row.usualPort : Number(given.port || 80);
  return {
    name: row.name,
    urlSetting: row.urlSetting,
    url: `http://${isIPv4(address) ? address : `[${address}]`}:${port}`,
    host: isEverywhere ? host : address,
    port,
    movable: row.movable === true && given === undefined,
  };
}

export function movedTo(port: number, service: PlannedService): PlannedService {
  return { ...service, port, url: service.url.replace(/\d+$/, String(port)) };
}

/** `localhost` is pinned, because a listener and its clients may resolve it differently. */
function addressOf(hostname: string): string {
  return hostname === 'localhost' ? '127.0.0.1' : hostname.replace(/^\[(.*)\]$/, '$1');
}
