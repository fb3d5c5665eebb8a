import { setImmediate } from 'node:timers/promises';
import { converge } from './convergence.js';
import { Random } from './model/random.js';
import { drawPlan, type Plan } from './plan.js';
import { Storm } from './storm.js';
import { World } from './world.js';

const TRACE_LINES_SHOWN = 30;

export interface Run {
  readonly seed: number;
  readonly plan: Plan;
  readonly trace: readonly string[];
  /** How often each kind of thing happened. */
  readonly tally: ReadonlyMap<string, number>;
  readonly steps: number;
  readonly healedInMs: number | undefined;
  readonly failure: Error | undefined;
}

/** One run, which its seed decides entirely. Only one may be under way at a time. */
export async function simulate(seed: number): Promise<Run> {
  const random = new Random(seed);
  const plan = drawPlan(random);
  const world = new World(random, plan);
  const { timeline } = world;
  let healedInMs: number | undefined;
  let failure: Error | undefined;

  // It would end a real process. Node reports it only once the run has let the event loop turn.
  const onUnhandled = (error: Error) => (failure = error);
  process.on('unhandledRejection', onUnhandled);
  try {
    const storm = new Storm(world);
    storm.begin();
    await world.runFor(plan.durationMs);
    storm.end();
    healedInMs = await converge(world);
  } catch (error) {
    failure = error as Error;
  }
  await setImmediate();
  process.off('unhandledRejection', onUnhandled);

  const { trace, tally, steps } = timeline;
  return { seed, plan, trace, tally, steps, healedInMs, failure };
}

export function describeFailure({ seed, plan, trace, failure }: Run): string {
  return [
    `Seed ${seed} failed: ${failure?.message}`,
    `Replay it, with its whole trace: SEEDS=${seed} npm run simulate`,
    JSON.stringify(plan),
    ...trace.slice(-TRACE_LINES_SHOWN),
  ].join('\n');
}
