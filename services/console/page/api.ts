const TOKEN = 'controlfeed token';
const TIMEOUT_MS = 20_000;

export type Answer<T> = { readonly value: T } | { readonly status: number; readonly error: string };

/** The token lasts as long as the tab, and is never in a URL or a cookie. */
export function keepToken(token: string): void {
  sessionStorage.setItem(TOKEN, token);
}

/** `T` is taken on trust: the page and the service that answers it are built together. */
export async function call<T>(method: 'GET' | 'POST', path: string): Promise<Answer<T>> {
  const token = sessionStorage.getItem(TOKEN) ?? '';
  if (!/^[!-~]*$/.test(token)) return { status: 401, error: 'a token is ASCII, with no spaces' };
  try {
    const response = await fetch(`api/${path}`, {
      method,
      headers: token === '' ? {} : { authorization: `Bearer ${token}` },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    // eslint-disable-next-line @typescript-eslint/consistent-type-assertions
    const body = (await response.json()) as T & { message: string };
    return response.ok ? { value: body } : { status: response.status, error: body.message };
  } catch (error) {
    return { status: 0, error: `the console service does not answer: ${String(error)}` };
  }
}
