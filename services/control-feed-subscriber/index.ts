export { Replica, type ReplicaUpdate } from './replica/replica.js';
export type { Held } from './replica/held.js';
export type { ReadonlyTable } from './replica/table.js';
export type { SubscriberOptions } from './subscription/options.js';
export { ControlFeedSubscriber } from './subscription/subscriber.js';
export { answerAudit } from './audit.js';
export { Feeds } from './feeds.js';
