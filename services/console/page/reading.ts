import { useEffect, useState } from 'preact/hooks';
import { get, type Failure } from './api.js';
import { withQuery, type Query } from './route.js';
import { useSession } from './session.js';

const POLL_INTERVAL_MS = 1000;
const TICK_MS = 250;

export interface Reading<T> {
  /** The last that came. It stays beside a later failure. */
  readonly value?: T;
  readonly failure?: Failure;
  /** Of a live one: when its source was asked for it, by `performance.now()`. */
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
          : {
              url,
              value: answer.value,
              askedMs: isLive ? askedMs - (answer.ageMs ?? 0) : undefined,
            },
      );
      if (isLive || ('error' in answer && mayPass(answer)))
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

/** Nothing while it is fresh. It goes by the page's own clock, since a service that has hung says nothing. */
export function useSecondsOld(askedMs: number | undefined, freshForMs: number): number | undefined {
  const [, redraw] = useState(0);
  const secondsOld = (): number | undefined => {
    const ageMs = askedMs === undefined ? 0 : performance.now() - askedMs;
    return ageMs > freshForMs ? Math.floor(ageMs / 1000) : undefined;
  };
  useEffect(() => {
    const tick = (): void => redraw(secondsOld() ?? 0);
    const timer = setInterval(tick, TICK_MS);
    document.addEventListener('visibilitychange', tick);
    return () => {
      clearInterval(timer);
      document.removeEventListener('visibilitychange', tick);
    };
  }, [askedMs]);
  return secondsOld();
}

function mayPass({ status }: Failure): boolean {
  return status === 0 || status === 429 || status === 503;
}

function whenShown(work: () => Promise<void>, signal: AbortSignal): void {
  if (signal.aborted) return;
  if (!document.hidden) void work();
  else document.addEventListener('visibilitychange', () => void work(), { once: true, signal });
}
