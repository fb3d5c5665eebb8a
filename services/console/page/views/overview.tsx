import type { VNode } from 'preact';
import { Pipeline } from '../parts/pipeline.js';
import { Plots } from '../parts/plots.js';
import { useSession } from '../session.js';

export function OverviewView(): VNode {
  const { sources, trend, focus } = useSession().overview;
  return (
    <>
      <Plots trend={focus === undefined ? trend : undefined} />
      {sources.map((summary) => (
        <Pipeline key={summary.source} summary={summary} />
      ))}
    </>
  );
}
