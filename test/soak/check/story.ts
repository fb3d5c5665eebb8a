import { fold, hashOf } from '../../support/oracle.js';
import { bySource, type History, type Lookup, type Write } from '../history.js';
import { checkHistory } from './check.js';

type When = [startMs: number, endMs: number];

/** A short history for the checker's tests, told line by line. */
export class Story {
  readonly history: History = {
    seed: 0,
    minutes: 1,
    writes: [],
    reads: [],
    rounds: [],
    incidents: [],
    stored: bySource(() => ({ seeded: 0, journal: [], table: {} })),
  };

  /** Records a write to the stock IBM, unless told otherwise. It does not reach the journal. */
  write([startMs, endMs]: When, details: Partial<Write> = {}) {
    const id = `write.${this.history.writes.length + 1}`;
    const write: Write = {
      id,
      source: 'security',
      key: 'IBM',
      record: { ticker: details.key ?? 'IBM', companyName: id },
      via: 'rest',
      outcome: 'acknowledged',
      startMs,
      endMs,
      ...details,
    };
    this.history.writes.push(write);
    return write;
  }

  delete(when: When, details: Partial<Write> = {}) {
    return this.write(when, { record: undefined, ...details });
  }

  halt(when: When, halted: boolean, gateway = 'one') {
    const record = { ticker: 'IBM', enabled: true, halted };
    return this.write(when, { source: 'risk', key: 'security:IBM', record, gateway });
  }

  /** Appends entries, and keeps the business table equal to the fold. */
  journal(...writes: Write[]) {
    for (const { id, source, key, record, via } of writes) {
      const stored = this.history.stored[source];
      const { journal } = stored;
      const op = record ? 'put' : 'delete';
      const entry = { epoch: 1, version: journal.length + 1, op, key, record };
      const hash = hashOf(journal.at(-1)?.hash ?? '0'.repeat(64), entry);
      const actor = via === 'rest' && source !== 'risk' ? 'anonymous' : id;
      journal.push({ ...entry, hash, actor });
      stored.table = Object.fromEntries([...fold(journal)].map(([k, held]) => [k, held.record]));
    }
  }

  /** Records the answer that a replica at this watermark gives. */
  read([startMs, endMs]: When, watermark: number, details: Partial<Lookup> = {}) {
    const { source = 'security', key = 'IBM' } = details;
    const entry = fold(this.history.stored[source].journal, watermark).get(key);
    const read: Lookup = {
      kind: 'plain',
      gateway: 'one',
      source,
      key,
      status: entry ? 200 : 404,
      found: entry && { record: entry.record, version: entry.version, epoch: 1, watermark },
      startMs,
      endMs,
      ...details,
    };
    this.history.reads.push(read);
    return read;
  }

  /** Records a decision about account 7 and IBM. */
  admit([startMs, endMs]: When, decision: string, gateway = 'one') {
    const status = decision === 'ACCEPTED' ? 200 : 422;
    const order = { accountId: 7, ticker: 'IBM' };
    this.history.reads.push({ kind: 'admit', gateway, ...order, status, decision, startMs, endMs });
  }

  /** The rules that it breaks. A story is too short not to be vacuous. */
  get broken() {
    return [...checkHistory(this.history)].map(({ rule }) => rule).filter((r) => r !== 'vacuous');
  }
}
