import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import type { Env } from '../support/command.js';
import { toolPath } from '../support/tools.js';

/** Python for the hash of a table's frontier. */
export const HASH = `"".join(
  format(table.transaction_version(f"controlfeed.hash.{at}"), f"0{digits}x")
  for at, digits in enumerate([13, 13, 13, 13, 12]))`;

/** delta-rs on one table, in a Python process that lasts as long as the test. */
export function deltaRs(env: Env, source = 'security') {
  const uri = `${env.LAKE_URL}/${source}`;
  const s3 = Object.entries(env).filter(([name]) => name.startsWith('AWS_'));
  const options = s3.length === 0 ? null : { ...Object.fromEntries(s3), AWS_ALLOW_HTTP: 'true' };
  const child = spawn(
    toolPath('python3'),
    [fileURLToPath(new URL('delta_rs.py', import.meta.url))],
    {
      env: { AWS_EC2_METADATA_DISABLED: 'true' },
      stdio: ['pipe', 'pipe', 'inherit'],
    },
  );
  onTestFinished(() => void child.kill('SIGKILL'));
  const answers = createInterface(child.stdout)[Symbol.asyncIterator]();

  /** The code has `uri`, `options` and the given values, and leaves its answer in `result`. */
  const python = async (code: string, values = {}): Promise<any> => {
    child.stdin.write(`${JSON.stringify({ code, uri, options, ...values })}\n`);
    const { result, error } = JSON.parse((await answers.next()).value);
    if (error) throw new Error(error);
    return result;
  };
  const withTable = (code: string, values: object = {}) =>
    python(`table = DeltaTable(uri, version=version, storage_options=options)\n${code}`, {
      version: null,
      ...values,
    });

  return {
    python,
    withTable,
    read: (version: number | null = null) =>
      withTable(
        `result = {
          "deltaVersion": table.version(),
          "txn": table.transaction_version("controlfeed"),
          "hash": ${HASH},
          "properties": table.metadata().configuration,
          "rows": sorted(table.to_pyarrow_table().to_pylist(), key=lambda row: row["_key"].encode()),
        }`,
        { version },
      ),
  };
}
