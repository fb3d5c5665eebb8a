/** The view and all that it shows are in the URL's fragment, as in `#/records?source=security&key=IBM`. */
import { useEffect, useState } from 'preact/hooks';

export type Query = Readonly<Record<string, string | number | undefined>>;
export type Params = Readonly<Record<string, string | undefined>>;

export interface Route {
  readonly view: string;
  readonly params: Params;
}

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).flatMap(([name, value = '']) =>
    value === '' ? [] : [[name, String(value)]],
  );
  return given.length === 0 ? path : `${path}?${new URLSearchParams(given).toString()}`;
}

export function link(view: string, params: Query = {}): string {
  return withQuery(`#/${view}`, params);
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const update = (): void => setHash(location.hash);
    addEventListener('hashchange', update);
    update();
    return () => removeEventListener('hashchange', update);
  }, []);
  const [, view = '', query] = /^#\/([^?]*)\??(.*)/s.exec(hash) ?? [];
  return { view, params: Object.fromEntries(new URLSearchParams(query)) };
}

/** Puts a more exact address in place of this one, so that Back does not lead to it. */
export function useRedirect(href: string | undefined): void {
  useEffect(() => {
    if (href !== undefined) location.replace(href);
  }, [href]);
}
