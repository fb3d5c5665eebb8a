import { expect, test } from 'vitest';
import { expectedRows, rawTable, startWriter } from '../support/lake.js';
import { readJournal } from '../support/oracle.js';
import { ownS3, s3Front } from '../support/s3.js';
import { Site } from '../support/site.js';
import { eventually, range } from '../support/wait.js';
import { deltaRs } from './delta-rs.js';

const isEntry = ({ method, url }: { method?: string; url?: string }) =>
  method === 'PUT' && url!.includes('.json');

// One test, since a server takes long to start.
test('a bucket with Object Lock, passing errors, and a vacuum that hangs', async () => {
  const { env } = await ownS3({ objectLock: true });
  const front = await s3Front(env.AWS_ENDPOINT_URL);
  const site = await Site.create('postgres', { env: { ...env, LAKE_BUCKETS: '2' } });
  const refdata = await site.start('refdata');
  const table = await rawTable(env);

  const faults: ReturnType<typeof front.meddle>[] = [];
  let deleting: Promise<undefined> | undefined = undefined;
  let heldDeletes = 0;
  front.meddle = (call) => {
    const hasChecksum = Object.keys(call.headers).some((name) =>
      /^(content-md5|x-amz-checksum-)/.test(name),
    );
    if (call.method === 'PUT' && !hasChecksum) return { status: 400, code: 'InvalidRequest' };
    if (call.method === 'DELETE' && deleting !== undefined) return (heldDeletes++, deleting);
    return isEntry(call) ? faults.shift() : undefined;
  };
  const through = { ...site.env, AWS_ENDPOINT_URL: front.url };
  const writer = await startWriter(through);
  await table.reaches(refdata);

  const conflict = { status: 409, code: 'ConditionalRequestConflict' };
  for (const some of [
    [conflict, conflict],
    [{ status: 503, code: 'SlowDown' }],
    [{ status: 500, code: 'InternalError' }],
    [{ status: 400, code: 'RequestTimeout' }],
    ['lose-answer'],
    ['lose-answer', conflict],
  ] as const) {
    faults.push(...some);
    await refdata.putStock('IBM', JSON.stringify(some));
    const { version } = await table.reaches(refdata);
    await eventually(async () =>
      expect(await writer.metric('lake_frontier_version')).toBe(version),
    );
    expect(faults).toEqual([]);
  }
  expect((await table.frontiers()).map(({ version }) => version)).toEqual(
    range(7).map((n) => 10 + n),
  );
  const counts = ['commits', 'conflicts', 'failures'].map((what) =>
    writer.metric(`lake_${what}_total`),
  );
  expect(await Promise.all(counts)).toEqual([7, 0, 0]);
  await writer.stop();

  let release!: () => void;
  deleting = new Promise((resolve) => (release = () => resolve(undefined)));
  const successor = await startWriter({ ...through, LAKE_RETENTION_MS: '1000' });
  await eventually(() => expect(heldDeletes).toBe(1));
  for (const n of range(5)) {
    await refdata.putStock('IBM', `While it hangs ${n}`);
    await table.reaches(refdata);
  }
  expect(await successor.metric('lake_files_deleted_total')).toBe(0);
  release();
  await eventually(async () =>
    expect((await table.paths()).filter((path) => path.startsWith('v'))).toHaveLength(2),
  );
  expect((await deltaRs(env).read()).rows).toEqual(expectedRows(await readJournal(site.database)));
});
