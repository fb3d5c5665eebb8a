import type { JsonObject } from '../base/index.js';
import type { SourceDefinition } from '../feed/index.js';
import { connectBroker } from '../jetstream/index.js';
import type { Service, ServiceContext } from '../runtime/service.js';
import type { AfterSeed } from '../table/index.js';
import { hostSource } from './host.js';
import { addRecordRoutes } from './http/record-routes.js';
import type { Source } from './source.js';

export interface SourceServiceOptions<R extends JsonObject> {
  /** Names it in logs. */
  readonly name?: string;
  /** Loaded once in the database's life. */
  readonly seed?: (context: ServiceContext) => Promise<readonly R[]> | readonly R[];
  readonly afterSeed?: AfterSeed;
  /** The routes that read and write its table. By default they are `/records`. */
  readonly addRoutes?: (context: ServiceContext, source: Source<R>) => Promise<void> | void;
}

/** A publisher: a service that runs one source, built in or a user's. */
export function sourceService<R extends JsonObject>(
  definition: SourceDefinition<R>,
  {
    name = definition.name,
    seed,
    afterSeed,
    addRoutes = addRecordRoutes,
  }: SourceServiceOptions<R> = {},
): Service {
  return {
    name,
    port: definition.port,
    async assemble(context) {
      const records = await seed?.(context);
      const source = hostSource(context, connectBroker(context), definition, records, {
        afterSeed,
      });
      context.readyUnless(() => source.notReady());
      await addRoutes(context, source);
    },
  };
}
