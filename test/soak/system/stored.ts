import { openClient } from '../../support/databases.js';
import type { Fields, Source, Stored } from '../history.js';

interface Layout {
  prefix: string;
  table: string;
  parse(row: any): [key: string, record: Fields];
}

const LAYOUTS: Record<Source, Layout> = {
  account: {
    prefix: 'account',
    table: 'accounts',
    parse: ({ id, displayname }) => [id, { accountId: Number(id), displayName: displayname }],
  },
  security: {
    prefix: 'stocks',
    table: 'stocks',
    parse: ({ ticker, company_name }) => [ticker, { ticker, companyName: company_name }],
  },
  risk: {
    prefix: 'risk',
    table: 'risk_controls',
    parse: ({ control_key, account_id, ticker, enabled, halted }) => [
      control_key,
      ticker === null ? { accountId: Number(account_id), enabled } : { ticker, enabled, halted },
    ],
  },
};

/** Reads a source's journal and table as they are. Judging them is left to the checker. */
export async function readStored(source: Source, url: string): Promise<Omit<Stored, 'seeded'>> {
  const layout = LAYOUTS[source];
  const client = await openClient(url);
  try {
    const entries = await client.query(
      `SELECT * FROM ${layout.prefix}_control_journal ORDER BY version`,
    );
    const rows = await client.query(`SELECT * FROM ${layout.table}`);
    return {
      journal: entries.map((row) => ({
        epoch: Number(row.epoch),
        version: Number(row.version),
        op: row.op,
        key: String(row.record_key),
        record: row.record === null ? undefined : JSON.parse(row.record),
        hash: row.hash,
        actor: row.actor,
      })),
      table: Object.fromEntries(rows.map((row) => layout.parse(row))),
    };
  } finally {
    await client.end();
  }
}
