import { z } from 'zod';
import type { JsonObject } from '../base/index.js';
import { sendSnapshot, type Source } from '../publisher/index.js';
import { jsonArray, sendChunks, type App } from '../runtime/http.js';
import { traderxSnapshot, traderxSnapshotSchema, type TraderxShape } from './snapshot.js';

export interface ListShape extends TraderxShape {
  readonly path: string;
  readonly tags: string[];
  /** What `present` gives. */
  readonly item: z.ZodType;
}

/** The two streamed lists of a REST resource: its table, and TraderX's snapshot of its journal. */
export function addListRoutes(app: App, source: Source, shape: ListShape): void {
  const { path, tags, item } = shape;
  const config = { role: 'read' } as const;

  async function* items(): AsyncGenerator<JsonObject[]> {
    for await (const page of source.list()) yield page.map(({ record }) => shape.present(record));
  }
  app.get(
    path,
    {
      config,
      schema: { tags, summary: 'Every row, in key order', response: { 200: z.array(item) } },
    },
    (_, reply) => sendChunks(reply, 'application/json', jsonArray(items())),
  );

  const snapshots = source.snapshotsIn(traderxSnapshot(shape));
  app.get(
    `${path}/control-snapshot`,
    {
      config,
      schema: {
        tags,
        summary: "The snapshot that TraderX's subscriber reads",
        response: { 200: traderxSnapshotSchema(item) },
      },
    },
    (_, reply) => sendSnapshot(reply, snapshots, 'application/json'),
  );
}
