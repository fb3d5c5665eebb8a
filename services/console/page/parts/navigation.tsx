import type { VNode } from 'preact';
import type { Overview } from '../../overview.js';
import { link } from '../route.js';

export function Navigation({
  overview: { sources },
  view,
  source,
}: {
  overview: Overview;
  view: string;
  source?: string;
}): VNode {
  const total = (of: 'findings' | 'deadLetters'): number =>
    sources.reduce((sum, { standing }) => sum + (standing?.[of] ?? 0), 0);
  const item = (to: string, label: string, { count = 0, keepsSource = false } = {}): VNode => (
    <a
      href={link(to, keepsSource ? { source } : {})}
      aria-current={to === view ? 'page' : undefined}
    >
      {label}
      {count > 0 && <span class="count">{count.toLocaleString('en-US')}</span>}
    </a>
  );
  return (
    <nav aria-label="Views">
      {item('', 'Overview')}
      {sources.some((one) => one.source === 'risk') && item('halts', 'Halts')}
      {item('records', 'Records', { keepsSource: true })}
      {item('compare', 'Compare', { keepsSource: true })}
      {item('findings', 'Findings', { count: total('findings') })}
      {item('dead-letters', 'Dead letters', { count: total('deadLetters') })}
    </nav>
  );
}
