import { call } from '../call.js';
import { now, type Admission, type Lookup, type Source } from '../history.js';
import type { Copy } from '../system/system.js';

/** Short, so that a suspended gateway wakes to reads that were sent late in its pause. */
const READ_TIMEOUT_MS = 2000;
/** Longer than a gateway's own wait, so that what it does on giving up is seen. */
const SYNC_TIMEOUT_MS = 7000;

export async function lookUp(
  gateway: Copy,
  kind: Lookup['kind'],
  source: Source,
  key: string,
): Promise<Lookup> {
  const [query, timeoutMs] =
    kind === 'sync' ? ['?sync=true', SYNC_TIMEOUT_MS] : ['', READ_TIMEOUT_MS];
  const url = `${gateway.url}/replica/${source}/${encodeURIComponent(key)}${query}`;
  const startMs = now();
  const { status, body } = await call('GET', url, { timeoutMs });
  const found = status === 200 ? body : undefined;
  return { kind, gateway: gateway.name, source, key, startMs, endMs: now(), status, found };
}

export async function admit(gateway: Copy, accountId: number, ticker: string): Promise<Admission> {
  const order = { accountId, ticker };
  const options = { timeoutMs: READ_TIMEOUT_MS, body: order };
  const startMs = now();
  const { status, body } = await call('POST', `${gateway.url}/risk/admit`, options);
  const decision = body?.reason ?? body?.decision;
  return {
    kind: 'admit',
    gateway: gateway.name,
    ...order,
    startMs,
    endMs: now(),
    status,
    decision,
  };
}
