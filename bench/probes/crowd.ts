import { subscribe, type Replica } from '../../services/control-feed-subscriber/public.js';
import { security, type Security } from '../../shared/sources/public.js';
import { serve } from '../rig/worker.js';

const replicas: Replica<Security, 'ticker'>[] = [];

serve({
  /** Each has its own connections, as if it were a process of its own. */
  async follow(count: number) {
    while (replicas.length < count) replicas.push(subscribe(security));
    await Promise.all(replicas.map((replica) => replica.ready()));
  },

  async positions() {
    await Promise.all(replicas.map((replica) => replica.sync({ timeoutMs: 60_000 })));
    return replicas.map(({ position }) => position);
  },
});
