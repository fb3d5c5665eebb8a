export { FeedClient } from './feed-client.js';
export { clientFor, ServiceClient, type Call } from './service-client.js';
export { askForToken, followToken, readToken, type TokenSource } from './token.js';
export { HistoryClient } from './history-client.js';
export * from './control-client.js';
