/** The files of a transaction log: an entry for each version, and now and then a checkpoint. */
import { ControlfeedError, messageOf } from '../../base/index.js';
import type { Storage, StoredObject } from '../storage/storage.js';
import { actionSchema, type Action } from './actions.js';
import { decodeCheckpoint } from './checkpoint.js';
import { DeltaState, type TombstoneRule } from './state.js';

export const LOG_FOLDER = '_delta_log/';
const LOG_FILE = /^_delta_log\/(\d{20})\.(json|crc|checkpoint(?:\.\d{10}\.(\d{10}))?\.parquet)$/;

export interface LogFile extends StoredObject {
  readonly version: number;
  readonly kind: 'entry' | 'checksum' | 'checkpoint';
  /** How many files its checkpoint has. */
  readonly parts: number;
}

export interface Entry {
  readonly bytes: Uint8Array;
  readonly actions: readonly Action[];
}

export function logPath(version: number, ending: string): string {
  return `${LOG_FOLDER}${String(version).padStart(20, '0')}.${ending}`;
}

/** By version, and a version's checkpoint before its entry. */
export async function* listLog(storage: Storage, from = 0): AsyncGenerator<LogFile> {
  for await (const object of storage.list(LOG_FOLDER, logPath(from, ''))) {
    const [, version, ending, parts = 1] = LOG_FILE.exec(object.path) ?? [];
    if (version === undefined) continue;
    const kind = ending === 'json' ? 'entry' : ending === 'crc' ? 'checksum' : 'checkpoint';
    yield { ...object, version: Number(version), kind, parts: Number(parts) };
  }
}

/** Spark may write a checkpoint in parts, and one that lacks some does not count. */
export function newestWhole(checkpoints: readonly LogFile[]): LogFile[] {
  for (const { version, parts } of checkpoints.toReversed()) {
    const siblings = checkpoints.filter((file) => file.version === version && file.parts === parts);
    if (siblings.length === parts) return siblings;
  }
  return [];
}

export async function readEntry(storage: Storage, version: number): Promise<Entry | undefined> {
  const path = logPath(version, 'json');
  const bytes = await storage.get(path);
  if (bytes === undefined) return undefined;
  try {
    const lines = Buffer.from(bytes)
      .toString()
      .split('\n')
      .filter((line) => line.trim() !== '');
    if (lines.length === 0) throw new Error('it is empty');
    return { bytes, actions: lines.map((line) => actionSchema.parse(JSON.parse(line))) };
  } catch (error) {
    throw unreadable(storage, path, error);
  }
}

/** With no parts, it gives the state before version 0. Another writer's may hold millions of tombstones. */
export async function readCheckpoint(
  storage: Storage,
  parts: readonly LogFile[],
  rule?: TombstoneRule,
): Promise<DeltaState> {
  const state = new DeltaState();
  for (const { path, version } of parts) {
    const bytes = await storage.get(path);
    try {
      if (bytes === undefined) throw new Error('it has just been deleted');
      for await (const actions of decodeCheckpoint(bytes, rule !== undefined)) {
        state.apply(version, actions);
        state.thin(rule);
      }
    } catch (error) {
      throw unreadable(storage, path, error);
    }
    state.checkpointVersion = version;
  }
  return state;
}

export function unusable(storage: Storage, fault: string): ControlfeedError {
  const message = `the table at ${storage.location} cannot be used: ${fault}`;
  return new ControlfeedError('LAKE_UNUSABLE', message);
}

function unreadable(storage: Storage, path: string, error: unknown): ControlfeedError {
  return unusable(storage, `${path} cannot be read (${messageOf(error).slice(0, 300)})`);
}
