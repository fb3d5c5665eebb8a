import { link, useRedirect, type Params } from '../route.js';
import { useSession } from '../session.js';

/** If the URL names none, one is put in it: the first that has any of what the view lists. */
export function useChosenSource(
  view: string,
  params: Params,
  listing?: 'findings' | 'deadLetters',
): string {
  const { sources } = useSession().overview;
  const first =
    sources.find(({ standing }) => listing !== undefined && (standing?.[listing] ?? 0) > 0) ??
    sources[0];
  const source = params.source ?? first?.source ?? '';
  useRedirect(params.source === undefined ? link(view, { source, ...params }) : undefined);
  return source;
}

export function routeOf(source: string, route: string): string {
  return `sources/${encodeURIComponent(source)}/${route}`;
}
