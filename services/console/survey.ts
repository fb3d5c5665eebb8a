import { z } from 'zod';
import {
  ControlfeedError,
  faultOf,
  faultSchema,
  quote,
  withDeadline,
  type Fault,
} from '../../shared/base/index.js';
import { clientFor, readToken, type Call, type ServiceClient } from '../../shared/client/index.js';
import { sourceStatusSchema, type SourceStatus } from '../../shared/evidence/index.js';
import { REPLICA_STATES, type SourceDefinition } from '../../shared/feed/index.js';
import type { Settings } from '../../shared/runtime/settings.js';
import { expectsGateway, risk, security } from '../../shared/sources/index.js';

/** A source whose database has gone silent needs this long to say so. */
const STATUS_TIMEOUT_MS = 10_000;
const ALIVE_TIMEOUT_MS = 3000;

export const GATEWAY_SERVICE = 'subscriber';
const SERVICE_NAMES = new Map<SourceDefinition, string>([
  [security, 'refdata'],
  [risk, GATEWAY_SERVICE],
]);

const gatewaySchema = z.object({
  ready: z.boolean(),
  sources: z.record(
    z.string(),
    z.object({
      state: z.enum(REPLICA_STATES),
      ready: z.boolean(),
      epoch: z.int().nullish(),
      watermark: z.int().nullish(),
      fault: faultSchema.optional(),
    }),
  ),
});

export interface Unreachable {
  readonly unreachable: Fault;
}

export type Headers = NonNullable<Call['headers']>;

export interface Whereabouts {
  readonly source: string;
  /** What follows `serve`. */
  readonly service: string;
  readonly url: string;
  readonly settings: SourceDefinition['settings'];
}

export type SourceView = Whereabouts & (SourceStatus | Unreachable);

export interface Survey {
  readonly sources: readonly SourceView[];
  /**
   * Whichever one `SUBSCRIBER_URL` led to. It alone can tell of a replica that no source has met. Absent if
   * there need be none: the risk source is turned off, and that setting is not set.
   */
  readonly gateway?: { readonly url: string } & (z.infer<typeof gatewaySchema> | Unreachable);
}

/** Asks every service where it stands. It needs no database, no NATS and no Prometheus. */
export class Surveyor {
  private readonly sources: { definition: SourceDefinition; client: ServiceClient }[];
  private readonly gateway: ServiceClient | undefined;

  constructor(
    definitions: readonly SourceDefinition[],
    settings: Settings,
    token = readToken(settings),
  ) {
    this.sources = definitions.map((definition) => ({
      definition,
      client: clientFor(definition, settings, token),
    }));
    this.gateway = expectsGateway(settings) ? clientFor(risk, settings, token) : undefined;
  }

  get clients(): ServiceClient[] {
    const clients = this.sources.map(({ client }) => client);
    return this.gateway === undefined ? clients : [...clients, this.gateway];
  }

  get names(): string[] {
    return this.sources.map(({ definition }) => definition.name);
  }

  clientOf(source: string): ServiceClient {
    return this.find(source).client;
  }

  whereIs(source: string): Whereabouts {
    const { definition, client } = this.find(source);
    const service = SERVICE_NAMES.get(definition) ?? source;
    return { source, service, url: client.address, settings: definition.settings };
  }

  async survey(headers: Headers = {}): Promise<Survey> {
    const [gateway, ...sources] = await Promise.all([
      this.askGateway(headers),
      ...this.names.map((source) => this.askSource(source, headers)),
    ]);
    return { sources, gateway };
  }

  async askSource(source: string, headers: Headers): Promise<SourceView> {
    const status = await ask(
      this.clientOf(source),
      `/feeds/${source}/status`,
      headers,
      sourceStatusSchema,
    );
    return { ...this.whereIs(source), ...status };
  }

  async askGateway(headers: Headers): Promise<Survey['gateway']> {
    const { gateway } = this;
    return (
      gateway && {
        url: gateway.address,
        ...(await ask(gateway, '/replica', headers, gatewaySchema)),
      }
    );
  }

  async close(): Promise<void> {
    await Promise.all(this.clients.map((client) => client.close()));
  }

  private find(source: string): { definition: SourceDefinition; client: ServiceClient } {
    const found = this.sources.find(({ definition }) => definition.name === source);
    if (found !== undefined) return found;
    throw new ControlfeedError('NOT_FOUND', `there is no source ${quote(source)}`);
  }
}

/** A service that is down is part of the answer, and never a failure. */
async function ask<T>(
  client: ServiceClient,
  path: string,
  headers: Headers,
  schema: z.ZodType<T>,
): Promise<T | Unreachable> {
  try {
    await checkNotHung(client);
    return await client.json({ path, headers, timeoutMs: STATUS_TIMEOUT_MS }, schema);
  } catch (error) {
    return { unreachable: faultOf(error) };
  }
}

/** Any answer will do, since a source in a user's own server may have no such route. */
function checkNotHung(client: ServiceClient): Promise<unknown> {
  const answer = client.json({ path: '/healthz' }, z.unknown()).catch(() => undefined);
  const message = `${client.address} is unavailable: no answer in ${ALIVE_TIMEOUT_MS} ms`;
  return withDeadline(
    answer,
    ALIVE_TIMEOUT_MS,
    () => new ControlfeedError('SERVICE_UNAVAILABLE', message),
  );
}
