import type { Account } from '../../shared/sources/index.js';

export const SEED_ACCOUNTS: readonly Account[] = [
  { accountId: 10031, displayName: 'Internal Trading Book' },
  { accountId: 11413, displayName: 'Private Clients Fund TTXX' },
  { accountId: 22214, displayName: 'Test Account 20' },
  { accountId: 42422, displayName: 'Algo Execution Partners' },
  { accountId: 44044, displayName: 'Trading Account 1' },
  { accountId: 52355, displayName: 'Big Corporate Fund' },
  { accountId: 62654, displayName: 'Hedge Fund TXY1' },
];
