export * from './evidence.js';
export * from './finding-life.js';
export * from './finding.js';
export * from './resync.js';
export * from './status.js';
