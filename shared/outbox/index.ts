export type { Outcome } from './changes.js';
export { connectBroker, hostSource } from './host.js';
export { addListRoutes } from './list-routes.js';
export { localReader } from './local-reader.js';
export { addFeedRoutes } from './routes.js';
export { Source, type SourceSetup, type Write } from './source.js';
export { MAX_MERGED_CHANGES } from './writer.js';
