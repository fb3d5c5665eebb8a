export * from './as-of.js';
export * from './changes.js';
export * from './find-keys.js';
export * from './kept.js';
export * from './moment.js';
export * from './past-entry.js';
export * from './prune-batch.js';
export * from './timeline.js';
