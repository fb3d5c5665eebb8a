import { setImmediate } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { Network } from '../model/network.js';
import { Process } from '../model/process.js';
import { Random } from '../model/random.js';
import { Timeline } from '../model/timeline.js';

/** A network whose time passes by itself until the test ends, so that its parts can be awaited. */
export function freeRunning() {
  const timeline = new Timeline();
  const random = new Random(1);
  const finished = new AbortController();
  const running = (async () => {
    while (!finished.signal.aborted) {
      await setImmediate();
      await timeline.step();
    }
  })();
  onTestFinished(() => {
    finished.abort();
    return running;
  });

  return {
    timeline,
    network: new Network(timeline, random, 5),
    client: new Process('client', timeline, random),
    sleep: (delayMs: number) => timeline.sleep(delayMs),
  };
}
