import type { Fields, Source, Write } from '../history.js';
import type { Random } from '../random.js';

export type Feed = Exclude<Source, 'risk'>;
export type Change = Pick<Write, 'id' | 'source' | 'key' | 'record'>;

const DELETE_SHARE = 0.25;

const keys = (prefix: string, count: number) =>
  Array.from({ length: count }, (_, index) => `${prefix}${10 + index}`);

/** Few, so that writers collide and a wrong read has a change to miss. */
export const SHARED_KEYS: Record<Feed, string[]> = {
  account: keys('7', 16),
  security: keys('S', 16),
};

/** For transactions that stay open for seconds, whose locks would stall every other writer. */
export const LATE_KEYS: Record<Feed, string[]> = { account: keys('9', 2), security: keys('ZZ', 2) };

export const ALL_KEYS: Record<Source, string[]> = {
  account: [...SHARED_KEYS.account, ...LATE_KEYS.account],
  security: [...SHARED_KEYS.security, ...LATE_KEYS.security],
  risk: [
    ...SHARED_KEYS.account.map((key) => `account:${key}`),
    ...SHARED_KEYS.security.map((key) => `security:${key}`),
  ],
};

/** The id is the record's name, so no two puts are alike. */
export function put(id: string, source: Feed, key: string): Change {
  const record: Fields =
    source === 'account'
      ? { accountId: Number(key), displayName: id }
      : { ticker: key, companyName: id };
  return { id, source, key, record };
}

export function putOrDelete(id: string, source: Feed, key: string, random: Random): Change {
  return random.chance(DELETE_SHARE) ? { id, source, key } : put(id, source, key);
}
