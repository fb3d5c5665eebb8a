// The business table that a peer writes beside its outbox, as we do.
export const CREATE_STOCKS = `CREATE TABLE stocks (
  ticker varchar(32) COLLATE "C" PRIMARY KEY, company_name varchar(512) NOT NULL)`;

export const INSERT_STOCKS = 'INSERT INTO stocks SELECT * FROM unnest($1::text[], $2::text[])';

export function columnsOf(records) {
  return [records.map(({ ticker }) => ticker), records.map(({ companyName }) => companyName)];
}
