/** Real trouble for a site, made the way that it really comes about. */
import { expect } from 'vitest';
import { runCommand, type Env } from './command.js';
import { announce } from './plain-writer.js';
import type { Site } from './site.js';
import { eventually } from './wait.js';

export async function reconcileStocks(site: Site, flags: string[] = [], env: Env = {}) {
  const args = ['reconcile', '--source', 'security', '--json', ...flags];
  const { stdout } = await runCommand(args, { ...site.env, ...env });
  return JSON.parse(stdout) as { findings: any[]; uncovered: any[] };
}

/** A script that keeps undoing a repair. The site must have `REPAIR_MAX_ATTEMPTS=1`. */
export async function haltRepair(site: Site, ticker: string, name: string, env: Env = {}) {
  let findings: any[] = [];
  for (const status of ['repaired', 'halted']) {
    await site.database.query('UPDATE stocks SET company_name = ? WHERE ticker = ?', [
      name,
      ticker,
    ]);
    ({ findings } = await reconcileStocks(site, ['--repair-tables'], env));
    expect(findings).toContainEqual(expect.objectContaining({ key: ticker, status }));
  }
  return findings.find(({ key }) => key === ticker).id as string;
}

export async function makeDeadLetter(site: Site, key: string, record: string, actor?: string) {
  const before = await site.database.count('stocks_control_dead_letter');
  await announce(site.database, 'put', key, record, actor);
  await eventually(async () =>
    expect(await site.database.count('stocks_control_dead_letter')).toBeGreaterThan(before),
  );
}

export function editByHand(site: Site, ticker: string, name: string) {
  return site.database.query('UPDATE stocks SET company_name = ? WHERE ticker = ?', [name, ticker]);
}

/** Rows with no outbox row, called H0, H1 and so on. */
export function insertByHand(site: Site, count: number) {
  const rows = Array.from({ length: count }, (_, n) => `('H${n}', 'By hand ${n}')`);
  return site.database.query(`INSERT INTO stocks (ticker, company_name) VALUES ${rows.join()}`);
}
