import { useEffect, useState } from 'preact/hooks';
import { get, type Failure } from './api.js';
import { withQuery, type Query } from './route.js';
import { useSession } from './session.js';

const POLL_INTERVAL_MS = 1000;

export interface Reading<T> {
  /** The last that came. It stays beside a later failure. */
  readonly value?: T;
  readonly failure?: Failure;
  /** When the value was asked for, by `performance.now()`. */
  readonly askedMs?: number;
}

export interface ReadOptions {
  /** Whether to ask again every second, while the tab is shown. */
  readonly isLive?: boolean;
  readonly revision?: number;
  /** Whether the answer for the last URL will do until the next comes. */
  readonly carriesOver?: boolean;
}

export function useReading<T>(
  url: string | undefined,
  { isLive = false, revision, carriesOver = false }: ReadOptions,
): Reading<T> {
  const [state, setState] = useState<Reading<T> & { url?: string }>({});
  useEffect(() => {
    if (url === undefined) return undefined;
    const ended = new AbortController();
    const poll = async (): Promise<void> => {
      const askedMs = performance.now();
      const answer = await get<T>(url);
      if (ended.signal.aborted) return;
      setState((last) =>
        'error' in answer
          ? { ...((last.url === url || carriesOver) && last), url, failure: answer }
          : { url, value: answer.value, askedMs },
      );
      if (isLive)
        setTimeout(
          () => whenShown(poll, ended.signal),
          askedMs + POLL_INTERVAL_MS - performance.now(),
        );
    };
    void poll();
    return () => ended.abort();
  }, [url, isLive, revision]);
  return state.url === url || carriesOver ? state : {};
}

/** For a view, which reads again after each action. */
export function useRead<T>(path: string, query: Query | undefined, isLive = false): Reading<T> {
  return useReading<T>(query && withQuery(path, query), {
    isLive,
    revision: useSession().revision,
  });
}

function whenShown(work: () => Promise<void>, signal: AbortSignal): void {
  if (signal.aborted) return;
  if (!document.hidden) void work();
  else document.addEventListener('visibilitychange', () => void work(), { once: true, signal });
}
