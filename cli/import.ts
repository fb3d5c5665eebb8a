import { createReadStream } from 'node:fs';
import {
  importLineSchema,
  type ImportReport,
} from '../services/refdata-outbox-publisher/import-report.js';
import { MAX_STOCK_LIST_BYTES } from '../services/refdata-outbox-publisher/stock-list/index.js';
import { ControlfeedError, errorFrom, linesIn, messageOf } from '../shared/base/index.js';
import type { ServiceClient } from '../shared/client/index.js';
import { security } from '../shared/sources/index.js';
import { complain, Progress, say } from './terminal.js';
import { withClient } from './with-client.js';

/** The service reads the whole list before it says anything. */
const SILENCE_TIMEOUT_MS = 120_000;

export interface ImportFlags {
  readonly tickerColumn?: string;
  readonly nameColumn?: string;
  readonly delimiter?: string;
  readonly encoding?: string;
  readonly replace?: boolean;
  readonly maxDelete?: string;
  readonly dryRun?: boolean;
  readonly json?: boolean;
}

/** Returns the exit code. */
export async function importList(file: string, { json, ...flags }: ImportFlags): Promise<number> {
  if (flags.maxDelete !== undefined && !flags.replace) {
    throw new ControlfeedError('INVALID_INPUT', '--max-delete goes with --replace');
  }
  const bytes = await readList(file);
  const report = await withClient(security, (client) => send(client, bytes, flags));
  if (json) say(JSON.stringify(report));
  else describe(report, flags);
  return report.rejected.length > 0 || report.refused !== undefined ? 1 : 0;
}

async function readList(file: string): Promise<Buffer> {
  const input: AsyncIterable<Uint8Array> = file === '-' ? process.stdin : createReadStream(file);
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of input) {
      size += chunk.length;
      if (size > MAX_STOCK_LIST_BYTES) throw new Error(`it is over ${MAX_STOCK_LIST_BYTES} bytes`);
      chunks.push(chunk);
    }
  } catch (error) {
    throw new ControlfeedError('INVALID_INPUT', `cannot read ${file}: ${messageOf(error)}`);
  }
  return Buffer.concat(chunks);
}

async function send(
  client: ServiceClient,
  body: Buffer,
  flags: ImportFlags,
): Promise<ImportReport> {
  const chunks = await client.open({
    method: 'POST',
    path: '/stocks/import',
    query: { ...flags },
    headers: { 'content-type': 'text/csv', accept: 'application/x-ndjson' },
    body,
    timeoutMs: SILENCE_TIMEOUT_MS,
  });
  const progress = new Progress();
  try {
    for await (const bytes of linesIn(chunks)) {
      const line = client.parse(bytes.toString(), importLineSchema);
      if ('report' in line) return line.report;
      if ('error' in line) throw errorFrom(line.error);
      const { stage, done, total } = line.progress;
      progress.show(`${stage}: ${done} of ${total} rows`);
    }
  } finally {
    progress.clear();
  }
  throw new ControlfeedError(
    'BAD_RESPONSE',
    'the import ended with no report, and can be run again',
  );
}

function describe(report: ImportReport, { dryRun }: ImportFlags): void {
  const { created, updated, unchanged, deleted, rejected, ignored, refused } = report;
  const where = (line: number): string => (line === 0 ? '' : ` line ${line}`);
  for (const { line, reason } of ignored) say(`ignored${where(line)}: ${reason}`);
  for (const { line, reason } of rejected) complain(`rejected${where(line)}: ${reason}`);
  if (refused !== undefined) {
    complain(`Nothing was changed: ${refused}.`);
    return;
  }
  const counts = {
    created,
    updated,
    unchanged,
    deleted,
    rejected: rejected.length,
    ignored: ignored.length,
  };
  const summary = Object.entries(counts)
    .flatMap(([name, count]) => (count === undefined ? [] : [`${count} ${name}`]))
    .join(', ');
  say(dryRun ? `Dry run, nothing was changed: ${summary}` : summary);
}
