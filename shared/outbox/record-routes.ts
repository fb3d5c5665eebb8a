import { z } from 'zod';
import {
  conform,
  ControlfeedError,
  errorOf,
  MAX_RECORD_TEXT_BYTES,
  quote,
  type JsonObject,
} from '../feed/index.js';
import { errorResponses } from '../runtime/http-errors.js';
import { jsonArray, sendChunks, type App } from '../runtime/http.js';
import type { Source } from './source.js';

/** Reads and writes for a source that has no routes of its own. */
export function addRecordRoutes<R extends JsonObject>(
  { app }: { app: App },
  source: Source<R>,
): void {
  const tags = ['records'];
  const record = z.record(z.string(), z.unknown());
  const params = z.object({ '*': z.string().describe('The key') });
  const absent = (key: string): Error =>
    new ControlfeedError('NOT_FOUND', `${source.definition.name} has no key ${quote(key)}`);

  async function* pages(): AsyncGenerator<JsonObject[]> {
    for await (const page of source.list()) yield page.map((row) => row.record);
  }
  app.get(
    '/records',
    {
      config: { role: 'read' },
      schema: {
        tags,
        summary: 'Every row of the table',
        response: { 200: z.array(record), ...errorResponses },
      },
    },
    (_, reply) => sendChunks(reply, 'application/json', jsonArray(pages())),
  );

  app.put(
    '/records',
    {
      config: { role: 'write' },
      bodyLimit: MAX_RECORD_TEXT_BYTES,
      schema: {
        tags,
        summary: 'Add or replace a record',
        body: z.unknown(),
        response: { 200: record, ...errorResponses },
      },
    },
    async ({ body, actor }) => {
      const checked = conform(source.definition, body);
      if (!checked.ok) throw errorOf(checked);
      await source.write({ op: 'put', record: checked.value }, actor);
      return checked.value;
    },
  );

  app.get(
    '/records/*',
    {
      config: { role: 'read' },
      schema: { tags, summary: 'One row', params, response: { 200: record, ...errorResponses } },
    },
    async ({ params: { '*': key } }) => {
      const row = await source.get(key);
      if (row === undefined) throw absent(key);
      return row;
    },
  );

  app.delete(
    '/records/*',
    {
      config: { role: 'write' },
      schema: {
        tags,
        summary: 'Delete a record',
        params,
        response: { 204: z.undefined().describe('Deleted'), ...errorResponses },
      },
    },
    async ({ params: { '*': key }, actor }, reply) => {
      if ((await source.write({ op: 'delete', key }, actor)) === 'absent') throw absent(key);
      reply.code(204);
    },
  );
}
