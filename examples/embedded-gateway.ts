// Decides orders from its own memory. Each line of input is an order: ACCOUNT TICKER QUANTITY
import { createInterface } from 'node:readline';
import { ControlfeedError } from 'controlfeed';
import {
  account,
  accountControlKey,
  risk,
  security,
  securityControlKey,
} from 'controlfeed/sources';
import { subscribe } from 'controlfeed/subscriber';
import { limits } from './trading-limits.js';

const replicas = {
  accounts: subscribe(account),
  securities: subscribe(security),
  controls: subscribe(risk),
  limits: subscribe(limits),
};

function decide(accountId: number, ticker: string, quantity: number): string {
  if (!Number.isSafeInteger(quantity) || quantity < 1) return 'INVALID_INPUT';
  if (!replicas.accounts.has(accountId)) return 'UNKNOWN_ACCOUNT';
  if (!replicas.securities.has(ticker)) return 'UNKNOWN_SECURITY';
  for (const key of [accountControlKey(accountId), securityControlKey(ticker)]) {
    const control = replicas.controls.get(key);
    if (control?.enabled === false || control?.halted === true) return 'HALTED';
  }
  const limit = replicas.limits.get({ accountId, ticker });
  return quantity <= (limit?.maxQuantity ?? 0) ? 'ACCEPTED' : 'OVER_LIMIT';
}

try {
  await Promise.all(Object.values(replicas).map((replica) => replica.ready()));
  for await (const order of createInterface(process.stdin)) {
    const [accountId, ticker = '', quantity] = order.trim().split(/\s+/);
    try {
      console.log(decide(Number(accountId), ticker, Number(quantity)));
    } catch (error) {
      // A replica that cannot be sure throws, and the order is refused.
      if (!(error instanceof ControlfeedError)) throw error;
      console.log(error.code);
    }
  }
} finally {
  await Promise.all(Object.values(replicas).map((replica) => replica.close()));
}
