import { Agent, request } from 'undici';

const dispatcher = new Agent({ keepAliveTimeout: 1000, keepAliveMaxTimeout: 1000 });

interface Call {
  timeoutMs: number;
  body?: unknown;
  headers?: Record<string, string>;
}

/** One HTTP request, never retried. It has no status if it failed or timed out, as many here do. */
export async function call(
  method: string,
  url: string,
  { timeoutMs, body, headers }: Call,
): Promise<{ status?: number; body?: any }> {
  const answer = await request(url, {
    dispatcher,
    method,
    headers: body === undefined ? headers : { 'content-type': 'application/json', ...headers },
    body: body === undefined ? undefined : JSON.stringify(body),
    signal: AbortSignal.timeout(timeoutMs),
  })
    .then(async (response) => ({ status: response.statusCode, text: await response.body.text() }))
    .catch(() => undefined);
  return { status: answer?.status, body: answer?.text ? JSON.parse(answer.text) : undefined };
}
