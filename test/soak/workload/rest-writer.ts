import { call } from '../call.js';
import { now, type Write } from '../history.js';
import type { Copy } from '../system/system.js';
import type { Change } from './changes.js';

const WRITE_TIMEOUT_MS = 5000;

export function writeByRest(url: string, change: Change): Promise<Write> {
  const { source, key, record } = change;
  const path = source === 'account' ? '/account/' : '/stocks/';
  if (record === undefined) return send(change, 'DELETE', url + path + key);
  return source === 'account'
    ? send(change, 'PUT', url + path, { id: record.accountId, displayName: record.displayName })
    : send(change, 'PUT', url + path + key, record);
}

/** Halts a security or disables an account, or lifts that. */
export async function writeControl(gateway: Copy, id: string, key: string, restricts: boolean) {
  const [party, name] = key.split(':');
  const record =
    party === 'account'
      ? { accountId: Number(name), enabled: !restricts }
      : { ticker: name, enabled: true, halted: restricts };
  const change: Change = { id, source: 'risk', key, record };
  const url = `${gateway.url}/risk/control/${party}`;
  const write = await send(change, 'POST', url, record, { 'x-risk-operator': id });
  return { ...write, gateway: gateway.name };
}

async function send(
  change: Change,
  method: string,
  url: string,
  body?: unknown,
  headers?: Record<string, string>,
): Promise<Write> {
  const startMs = now();
  const { status } = await call(method, url, { timeoutMs: WRITE_TIMEOUT_MS, body, headers });
  return { ...change, via: 'rest', startMs, endMs: now(), status, outcome: outcomeOf(status) };
}

/** Even a 503 may follow a commit whose answer was lost. */
function outcomeOf(status: number | undefined): Write['outcome'] {
  if (status === 200 || status === 204) return 'acknowledged';
  return status === 404 ? 'absent' : 'unknown';
}
