import { z } from 'zod';
import { parseJson, type ControlfeedError } from '../../base/index.js';
import type { Storage } from '../storage/storage.js';
import { PROTOCOL, type Action } from './actions.js';
import { encodeCheckpoint } from './checkpoint.js';
import {
  listLog,
  LOG_FOLDER,
  logPath,
  newestWhole,
  readCheckpoint,
  readEntry,
  unusable,
  type LogFile,
} from './log-files.js';
import { DeltaState, type TombstoneRule } from './state.js';

const LAST_CHECKPOINT = `${LOG_FOLDER}_last_checkpoint`;

/** A table's transaction log, read and written as the Delta protocol says. One call at a time. */
export class DeltaLog {
  state = new DeltaState();
  /** The entry that the state ends with. If it has changed, the log was cleaned up or replaced. */
  private lastEntry: Uint8Array | undefined;

  /** A log that is to write checkpoints needs the rule. */
  constructor(
    private readonly storage: Storage,
    private readonly tombstoneRule?: TombstoneRule,
  ) {}

  /** Throws if a commit or a checkpoint of ours would break a rule that another tool has set. */
  assertWritable(): void {
    const { protocol, metaData } = this.state;
    if ((protocol?.minWriterVersion ?? 0) > PROTOCOL.minWriterVersion) {
      throw this.unusable('another tool has turned on a feature that needs a newer Delta writer');
    }
    if (metaData?.configuration?.['delta.appendOnly']?.toLowerCase() === 'true') {
      throw this.unusable('it has delta.appendOnly');
    }
    if (metaData?.configuration?.['delta.setTransactionRetentionDuration']) {
      throw this.unusable(
        'it has delta.setTransactionRetentionDuration, so its frontier would expire',
      );
    }
  }

  /** Brings the state up to the newest version. */
  async refresh(): Promise<DeltaState> {
    if (await this.hasLastEntry()) await this.readOn();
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
    if (!(await this.storage.create(logPath(version, 'json'), entry))) return false;
    // A clean-up frees a version's name, but never before it has deleted the entry before it. To build on an
    // entry in such a gap would fork the table. It lies behind a checkpoint, where no reader looks.
    if (!(await this.hasLastEntry())) {
      await this.open();
      return this.state.checkpointVersion <= version;
    }
    this.state.apply(version, actions);
    this.lastEntry = entry;
    return true;
  }

  async checkpoint(): Promise<void> {
    const { storage, state } = this;
    state.thin(this.tombstoneRule);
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
    await storage.create(logPath(version, 'checkpoint.parquet'), encodeCheckpoint(actions));
    await storage.replace(
      LAST_CHECKPOINT,
      Buffer.from(JSON.stringify({ version, size: actions.length })),
    );
    state.checkpointVersion = version;
  }

  unusable(fault: string): ControlfeedError {
    return unusable(this.storage, fault);
  }

  private async hasLastEntry(): Promise<boolean> {
    const { storage, state, lastEntry } = this;
    if (lastEntry === undefined) return false;
    const stored = await storage.get(logPath(state.version, 'json'));
    return stored !== undefined && Buffer.compare(stored, lastEntry) === 0;
  }

  /** The cost is that of one checkpoint and the entries after it, however old the table is. */
  private async open(): Promise<void> {
    const { storage } = this;
    const hint = parseJson(Buffer.from((await storage.get(LAST_CHECKPOINT)) ?? []).toString());
    const hinted =
      z.object({ version: z.int() }).safeParse(hint.ok && hint.value).data?.version ?? 0;
    let found = await this.survey(hinted);
    if (hinted > 0 && found.checkpoint.length === 0) found = await this.survey(0);

    const state = await readCheckpoint(storage, found.checkpoint, this.tombstoneRule);
    this.state = state;
    this.lastEntry = undefined;
    const atCheckpoint =
      state.version < 0 ? undefined : await storage.get(logPath(state.version, 'json'));
    const readAny = await this.readOn();

    // A writer that filled the hole would fork the table.
    if (state.version < found.lastVersion) {
      this.lastEntry = undefined;
      throw this.unusable(`its log has no version ${state.version + 1}`);
    }
    if (!readAny) this.lastEntry = atCheckpoint;
  }

  private async survey(from: number): Promise<{ checkpoint: LogFile[]; lastVersion: number }> {
    const checkpoints: LogFile[] = [];
    let lastVersion = -1;
    for await (const file of listLog(this.storage, from)) {
      if (file.kind === 'checkpoint') checkpoints.push(file);
      lastVersion = file.version;
    }
    return { checkpoint: newestWhole(checkpoints), lastVersion };
  }

  private async readOn(): Promise<boolean> {
    const { storage, state } = this;
    for (let any = false; ; any = true) {
      const entry = await readEntry(storage, state.version + 1);
      if (entry === undefined) return any;
      state.apply(state.version + 1, entry.actions);
      state.thin(this.tombstoneRule);
      this.lastEntry = entry.bytes;
    }
  }
}

function omitNull(_name: string, value: unknown): unknown {
  return value ?? undefined;
}
