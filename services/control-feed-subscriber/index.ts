export { Replica, type Held, type ReadonlyTable, type ReplicaUpdate } from './replica/replica.js';
export { ControlFeedSubscriber, type SubscriberOptions } from './subscription/subscriber.js';
export { answerAudit } from './audit.js';
export { Feeds } from './feeds.js';
