// Seeds a new system from one stock list, imports another, and checks that the replica holds each
// file's stocks. Both must be plain CSV, with the ticker and the name in their first two columns.
//
// Usage: node scripts/load-lists.js SEED_FILE STOCKS IMPORT_FILE STOCKS
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse } from 'csv-parse/sync';
import { fetch } from 'undici';
import { freePort } from '../dist/cli/local-servers/index.js';

const command = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const [seedFile, seedCount, importFile, importCount] = process.argv.slice(2);

const env = { ...process.env, STOCKS_SEED_FILE: seedFile };
for (const name of ['ACCOUNT_SERVICE_URL', 'REFERENCE_DATA_URL', 'SUBSCRIBER_URL']) {
  env[name] = `http://127.0.0.1:${await freePort()}`;
}

/**
 * @param {string} path
 * @returns {Promise<any>}
 */
async function ask(path) {
  const response = await fetch(env.SUBSCRIBER_URL + path);
  assert.equal(response.status, 200, path);
  return response.json();
}

/**
 * @param {string} file
 * @param {number} count
 * @returns {Promise<void>}
 */
async function checkReplicaHolds(file, count) {
  const rows = parse(readFileSync(file), { from: 2, trim: true }).filter(([, name]) => name !== '');
  assert.equal(rows.length, count);
  await ask(`/replica/security/${encodeURIComponent(rows[0][0])}?sync=true`);
  const { securities } = await ask('/risk/control/snapshot');
  const held = new Map(securities.map(({ ticker, companyName }) => [ticker, companyName]));
  for (const [ticker, name] of rows)
    assert.equal(held.get(ticker), name.replace(/\u00a0/g, ' ').trim());
  console.log(`The replica has all ${count} stocks of ${file}.`);
}

const data = mkdtempSync(join(tmpdir(), 'controlfeed-lists-'));
const up = spawn(process.execPath, [command, 'up', '--data', data], {
  env,
  stdio: ['ignore', 'pipe', 'inherit'],
});
const exited = once(up, 'exit');
try {
  await new Promise((resolve, reject) => {
    up.stdout.on('data', (text) => String(text).includes('controlfeed is ready') && resolve());
    void exited.then(() => reject(new Error('controlfeed up ended before it was ready')));
  });
  const { sources } = await ask('/replica');
  assert.deepEqual([sources.account.count, sources.security.count], [7, Number(seedCount)]);
  await checkReplicaHolds(seedFile, Number(seedCount));

  execFileSync(process.execPath, [command, 'import', importFile], { env, stdio: 'inherit' });
  await checkReplicaHolds(importFile, Number(importCount));
} finally {
  up.kill('SIGINT');
  await exited;
  rmSync(data, { recursive: true, force: true });
}
