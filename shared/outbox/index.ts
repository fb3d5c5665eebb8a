export type { Outcome } from './change.js';
export { hostSource } from './host.js';
export { addListRoutes } from './list-routes.js';
export { localReader } from './local-reader.js';
export { readMixedFleet } from './mixed-fleet.js';
export { addFeedRoutes } from './routes.js';
export { sourceService } from './service.js';
export { Source, type SourceSetup } from './source.js';
export type { Write } from './writes.js';
export { MAX_MERGED_CHANGES } from './writer.js';

// Taking a source over from TraderX, and giving it back.
export { assertCanHandBack, handBack, type TraderxSide } from './takeover/hand-back.js';
export { inspectTakeover, type Inspection } from './takeover/inspect.js';
export { takeOver } from './takeover/take-over.js';

// What a reconciler needs to read a source's tables for itself.
export {
  readEntries,
  readLatestEntries,
  readNewestEntry,
  readStatus,
  readUncopied,
} from './journal-reads.js';
export { readPending } from './known.js';
export { Books } from './reconciliation/books.js';
export { isLakeWriter, SILENT_AFTER_MS } from './replica-registry.js';
export { SqlJournal } from './sql-journal.js';
export { tablesOf, type Tables } from './tables.js';
