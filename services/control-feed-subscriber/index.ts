export { Replica, type Held, type ReadonlyTable, type ReplicaUpdate } from './replica.js';
export { ControlFeedSubscriber, type SubscriberOptions } from './subscriber.js';
export { answerAudit } from './audit.js';
export { Feeds } from './feeds.js';
