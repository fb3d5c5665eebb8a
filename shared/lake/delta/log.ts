import { z } from 'zod';
import { ControlfeedError, messageOf, parseJson } from '../../base/index.js';
import type { Storage, StoredObject } from '../storage/storage.js';
import {
  actionSchema,
  PROTOCOL,
  type Action,
  type Add,
  type MetaData,
  type Protocol,
  type Remove,
  type Txn,
} from './actions.js';
import { decodeCheckpoint, encodeCheckpoint } from './checkpoint.js';

const LOG = '_delta_log/';
const LAST_CHECKPOINT = `${LOG}_last_checkpoint`;
const LOG_FILE = /^_delta_log\/(\d{20})\.(json|crc|checkpoint(?:\.\d{10}\.(\d{10}))?\.parquet)$/;

interface LogFile extends StoredObject {
  readonly version: number;
  readonly kind: 'entry' | 'checksum' | 'checkpoint';
  /** How many files its checkpoint has. */
  readonly parts: number;
}

/** A table at one Delta version. */
export class DeltaState {
  /** -1 while there is no table. */
  version = -1;
  checkpointVersion = 0;
  protocol: Protocol | undefined;
  metaData: MetaData | undefined;
  readonly transactions = new Map<string, Txn>();
  readonly files = new Map<string, Add>();
  readonly tombstones = new Map<string, Remove>();

  apply(version: number, actions: readonly Action[]): void {
    this.version = version;
    for (const { protocol, metaData, txn, add, remove } of actions) {
      this.protocol = protocol ?? this.protocol;
      this.metaData = metaData ?? this.metaData;
      if (txn) this.transactions.set(txn.appId, txn);
      if (remove) {
        this.files.delete(remove.path);
        this.tombstones.set(remove.path, remove);
      }
      if (add) {
        this.tombstones.delete(add.path);
        this.files.set(add.path, add);
      }
    }
  }
}

/** A table's transaction log, read and written as the Delta protocol says. One call at a time. */
export class DeltaLog {
  state = new DeltaState();
  /** The entry that the state ends with. If it has changed, the log was cleaned up or replaced. */
  private lastEntry: Uint8Array | undefined;

  constructor(private readonly storage: Storage) {}

  /** Throws if a commit or a checkpoint of ours would break a rule that another tool has set. */
  assertWritable(): void {
    const { protocol, metaData } = this.state;
    if ((protocol?.minWriterVersion ?? 0) > PROTOCOL.minWriterVersion) {
      throw this.unusable('another tool has turned on a feature that needs a newer Delta writer');
    }
    if (metaData?.configuration?.['delta.appendOnly']?.toLowerCase() === 'true') {
      throw this.unusable('it has delta.appendOnly');
    }
  }

  /** Brings the state up to the newest version. */
  async refresh(): Promise<DeltaState> {
    const { storage, lastEntry } = this;
    const stored = lastEntry && (await storage.get(pathOf(this.state.version, 'json')));
    if (lastEntry && stored && Buffer.compare(stored, lastEntry) === 0) await this.readOn();
    else await this.open();

    const { protocol, metaData, version } = this.state;
    if (version >= 0 && (protocol === undefined || metaData === undefined)) {
      throw this.unusable('its log has no protocol or no metadata');
    }
    if ((protocol?.minReaderVersion ?? 0) > PROTOCOL.minReaderVersion) {
      throw this.unusable('another tool has turned on a feature that needs a newer Delta reader');
    }
    return this.state;
  }

  /** Gives false if another writer has taken the next version. After a failure, only a refresh can tell. */
  async commit(commitInfo: object, actions: readonly Action[]): Promise<boolean> {
    const version = this.state.version + 1;
    const lines = [{ commitInfo }, ...actions].map(
      (action) => `${JSON.stringify(action, omitNull)}\n`,
    );
    const entry = Buffer.from(lines.join(''));
    if (!(await this.storage.create(pathOf(version, 'json'), entry))) return false;
    this.state.apply(version, actions);
    this.lastEntry = entry;
    return true;
  }

  async checkpoint(tombstonesSinceMs: number): Promise<void> {
    const { storage, state } = this;
    for (const [path, { deletionTimestamp }] of state.tombstones) {
      if ((deletionTimestamp ?? 0) < tombstonesSinceMs) state.tombstones.delete(path);
    }
    const actions: Action[] = [
      { protocol: state.protocol },
      { metaData: state.metaData },
      ...[...state.transactions.values()].map((txn) => ({ txn })),
      ...[...state.files.values()].map((add) => ({ add: { ...add, dataChange: false } })),
      ...[...state.tombstones.values()].map((remove) => ({
        remove: { ...remove, dataChange: false },
      })),
    ];
    const { version } = state;
    await storage.create(pathOf(version, 'checkpoint.parquet'), encodeCheckpoint(actions));
    await storage.replace(
      LAST_CHECKPOINT,
      Buffer.from(JSON.stringify({ version, size: actions.length })),
    );
    state.checkpointVersion = version;
  }

  /** Deletes what no version needs that was current at this time or later. Returns how many files. */
  async cleanUp(sinceMs: number): Promise<number> {
    const files = await this.list(0);
    const currentThen = files.findLast((f) => f.kind === 'entry' && f.modifiedMs <= sinceMs);
    const [kept] = newestCheckpoint(files.filter((f) => f.version <= (currentThen?.version ?? -1)));
    // Oldest first, so that what a crash leaves behind still ends in an unbroken run.
    const expired = files.filter(({ version }) => version < (kept?.version ?? 0));
    for (const { path } of expired) await this.storage.delete(path);
    return expired.length;
  }

  unusable(fault: string): ControlfeedError {
    const message = `the table at ${this.storage.location} cannot be used: ${fault}`;
    return new ControlfeedError('LAKE_UNUSABLE', message);
  }

  /** The cost is that of one checkpoint and the entries after it, however old the table is. */
  private async open(): Promise<void> {
    const hint = parseJson(Buffer.from((await this.storage.get(LAST_CHECKPOINT)) ?? []).toString());
    const hinted =
      z.object({ version: z.int() }).safeParse(hint.ok && hint.value).data?.version ?? 0;
    let files = await this.list(hinted);
    if (hinted > 0 && newestCheckpoint(files).length === 0) files = await this.list(0);

    const state = new DeltaState();
    for (const { path, version } of newestCheckpoint(files)) {
      state.apply(version, await this.parse(path, await this.storage.get(path), decodeCheckpoint));
      state.checkpointVersion = version;
    }
    this.state = state;
    this.lastEntry = undefined;
    const atCheckpoint =
      state.version < 0 ? undefined : await this.storage.get(pathOf(state.version, 'json'));
    const readAny = await this.readOn();

    // A writer that filled the hole would fork the table.
    if (state.version < (files.at(-1)?.version ?? -1)) {
      this.lastEntry = undefined;
      throw this.unusable(`its log has no version ${state.version + 1}`);
    }
    if (!readAny) this.lastEntry = atCheckpoint;
  }

  private async readOn(): Promise<boolean> {
    for (let any = false; ; any = true) {
      const path = pathOf(this.state.version + 1, 'json');
      const entry = await this.storage.get(path);
      if (entry === undefined) return any;
      this.state.apply(this.state.version + 1, await this.parse(path, entry, decodeEntry));
      this.lastEntry = entry;
    }
  }

  private async parse(
    path: string,
    bytes: Uint8Array | undefined,
    decode: (bytes: Uint8Array) => Action[] | Promise<Action[]>,
  ): Promise<Action[]> {
    try {
      if (bytes === undefined) throw new Error('it has just been deleted');
      return await decode(bytes);
    } catch (error) {
      throw this.unusable(`${path} cannot be read (${messageOf(error).slice(0, 300)})`);
    }
  }

  private async list(from: number): Promise<LogFile[]> {
    const objects = await this.storage.list(LOG, from === 0 ? undefined : pathOf(from, ''));
    return objects.flatMap((object): LogFile[] => {
      const [, version, ending, parts = 1] = LOG_FILE.exec(object.path) ?? [];
      if (version === undefined) return [];
      const kind = ending === 'json' ? 'entry' : ending === 'crc' ? 'checksum' : 'checkpoint';
      return [{ ...object, version: Number(version), kind, parts: Number(parts) }];
    });
  }
}

function pathOf(version: number, ending: string): string {
  return `${LOG}${String(version).padStart(20, '0')}.${ending}`;
}

/** Spark may write a checkpoint in parts, and one that lacks some does not count. */
function newestCheckpoint(files: readonly LogFile[]): LogFile[] {
  const checkpoints = files.filter(({ kind }) => kind === 'checkpoint');
  for (const { version, parts } of checkpoints.toReversed()) {
    const siblings = checkpoints.filter((file) => file.version === version && file.parts === parts);
    if (siblings.length === parts) return siblings;
  }
  return [];
}

function decodeEntry(bytes: Uint8Array): Action[] {
  const lines = Buffer.from(bytes)
    .toString()
    .split('\n')
    .filter((line) => line.trim() !== '');
  if (lines.length === 0) throw new Error('it is empty');
  return lines.map((line) => actionSchema.parse(JSON.parse(line)));
}

function omitNull(_name: string, value: unknown): unknown {
  return value ?? undefined;
}
