import { z } from 'zod';
import {
  ControlfeedError,
  faultOf,
  faultSchema,
  quote,
  withDeadline,
  type Fault,
} from '../../shared/base/index.js';
import { clientFor, type Call, type ServiceClient } from '../../shared/client/index.js';
import { sourceStatusSchema, type SourceStatus } from '../../shared/evidence/index.js';
import { REPLICA_STATES, type SourceDefinition } from '../../shared/feed/index.js';
import type { Settings } from '../../shared/runtime/settings.js';
import { risk } from '../../shared/sources/index.js';

/** A source whose database has gone silent needs this long to say so. */
const STATUS_TIMEOUT_MS = 10_000;
const ALIVE_TIMEOUT_MS = 3000;

const gatewaySchema = z.object({
  ready: z.boolean(),
  sources: z.record(
    z.string(),
    z.object({ state: z.enum(REPLICA_STATES), ready: z.boolean(), fault: faultSchema.optional() }),
  ),
});

export interface Unreachable {
  readonly unreachable: Fault;
}

export type SourceView = {
  readonly source: string;
  readonly url: string;
  readonly settings: SourceDefinition['settings'];
} & (SourceStatus | Unreachable);

export interface Survey {
  readonly sources: readonly SourceView[];
  /** Whichever one `SUBSCRIBER_URL` led to. It alone can tell of a replica that no source has met. */
  readonly gateway: { readonly url: string } & (z.infer<typeof gatewaySchema> | Unreachable);
}

/** Asks every service where it stands. It needs no database, no NATS and no Prometheus. */
export class Surveyor {
  private readonly sources: { definition: SourceDefinition; client: ServiceClient }[];
  private readonly gateway: ServiceClient;

  constructor(definitions: readonly SourceDefinition[], settings: Settings) {
    this.sources = definitions.map((definition) => ({
      definition,
      client: clientFor(definition, settings),
    }));
    this.gateway = clientFor(risk, settings);
  }

  clientOf(source: string): ServiceClient {
    const found = this.sources.find(({ definition }) => definition.name === source);
    if (found !== undefined) return found.client;
    throw new ControlfeedError('NOT_FOUND', `there is no source ${quote(source)}`);
  }

  /** A service that is down is part of the answer, and never a failure. */
  async survey(headers: Call['headers'] = {}): Promise<Survey> {
    const ask = async <T>(
      client: ServiceClient,
      path: string,
      schema: z.ZodType<T>,
    ): Promise<T | Unreachable> => {
      try {
        await checkNotHung(client);
        return await client.json({ path, headers, timeoutMs: STATUS_TIMEOUT_MS }, schema);
      } catch (error) {
        return { unreachable: faultOf(error) };
      }
    };
    const [gateway, ...sources] = await Promise.all([
      ask(this.gateway, '/replica', gatewaySchema),
      ...this.sources.map(async ({ definition: { name, settings }, client }) => ({
        source: name,
        url: client.address,
        settings,
        ...(await ask(client, `/feeds/${name}/status`, sourceStatusSchema)),
      })),
    ]);
    return { sources, gateway: { url: this.gateway.address, ...gateway } };
  }

  async close(): Promise<void> {
    await Promise.all([this.gateway.close(), ...this.sources.map(({ client }) => client.close())]);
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
