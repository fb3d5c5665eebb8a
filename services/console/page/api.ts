/** Calls to the console's service. Their types are taken on trust: it and the page are built together. */
/* eslint-disable @typescript-eslint/consistent-type-assertions */
import { withQuery, type Query } from './route.js';

const TOKEN = 'controlfeed token';
const TIMEOUT_MS = 20_000;

export interface Failure {
  /** 0 if nothing answered. */
  readonly status: number;
  readonly error: string;
}
export type Answer<T> = { readonly value: T; readonly ageMs?: number } | Failure;

/** It lasts as long as the tab, and is never in a URL or a cookie. */
export const token = {
  get: (): string => sessionStorage.getItem(TOKEN) ?? '',
  set: (text: string): void => sessionStorage.setItem(TOKEN, text),
  forget: (): void => sessionStorage.clear(),
};

export function get<T>(path: string, query: Query = {}): Promise<Answer<T>> {
  return call(withQuery(path, query), { signal: AbortSignal.timeout(TIMEOUT_MS) }, asJson<T>);
}

export function post<T>(path: string, body: object = {}): Promise<Answer<T>> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  return call(path, { method: 'POST', body: JSON.stringify(body), signal }, asJson<T>);
}

/** For a route that answers with lines of progress, and at last a result or an error. */
export function follow<T>(path: string, body: object): Promise<Answer<T>> {
  return call<T>(path, { method: 'POST', body: JSON.stringify(body) }, async (response) => {
    const line = (await response.text()).trim().split('\n').at(-1) ?? '';
    const { result, error } = JSON.parse(line) as { result?: T; error?: { message: string } };
    return result === undefined
      ? { status: 500, error: error?.message ?? 'the answer was cut short' }
      : { value: result };
  });
}

async function asJson<T>(response: Response): Promise<Answer<T>> {
  return { value: (await response.json()) as T, ageMs: 1000 * Number(response.headers.get('age')) };
}

async function call<T>(
  path: string,
  init: RequestInit,
  read: (response: Response) => Promise<Answer<T>>,
): Promise<Answer<T>> {
  const secret = token.get();
  if (!/^[!-~]*$/.test(secret)) return { status: 401, error: 'a token is ASCII, with no spaces' };
  const headers = {
    'content-type': 'application/json',
    ...(secret !== '' && { authorization: `Bearer ${secret}` }),
  };
  try {
    const response = await fetch(`api/${path}`, { ...init, headers });
    if (response.ok) return await read(response);
    return {
      status: response.status,
      error: ((await response.json()) as { message: string }).message,
    };
  } catch (error) {
    const doubt = init.method === 'POST' ? ', and may have done it all the same' : '';
    return { status: 0, error: `the console's service did not answer${doubt} (${String(error)})` };
  }
}
