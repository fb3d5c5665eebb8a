import type { Clock, JsonObject } from '../../../shared/base/index.js';
import type {
  FeedReader,
  LakeReport,
  SourceDefinition,
  StreamReader,
} from '../../../shared/feed/index.js';
import type { Log } from '../../../shared/runtime/log.js';
import type { StateCache } from '../cache/state-cache.js';
import type { LoadedSnapshot } from '../replica/records.js';
import type { ReplicaUpdate } from '../replica/replica.js';
import type { View } from '../replica/view.js';

export interface SubscriberOptions<R extends JsonObject> {
  readonly definition: SourceDefinition<R>;
  /** Names this replica to its source. */
  readonly id: string;
  readonly feed: FeedReader;
  readonly stream: StreamReader;
  readonly clock: Clock;
  readonly log: Log;
  readonly maxStalenessMs: number;
  readonly maxBufferBytes?: number;
  readonly view?: View<R>;
  /** Whoever gives one closes it, after the subscriber has stopped. */
  readonly cache?: StateCache;
  /** Takes each update, in order. It must not throw. */
  readonly apply: (update: ReplicaUpdate<R>) => void;
  /** Sees each whole snapshot or saved state before it can replace anything. If it throws, another is fetched. */
  readonly checkSnapshot?: (snapshot: LoadedSnapshot<R>, signal: AbortSignal) => Promise<void>;
  /** Goes to the source with each probe. */
  readonly lakeReport?: () => LakeReport;
  readonly natsDenied?: () => string | undefined;
}
