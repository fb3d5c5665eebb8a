import type { StreamWriter } from '../../shared/feed/index.js';
import type { Relay } from '../../shared/outbox/relay.js';
import type { Database } from './model/database.js';
import type { Place } from './oracle/ledger.js';

/** Keeps what a relay sent, and notes what it made of each tail, to show that every kind was met. */
export class RelayWatch {
  /** The last entry of each batch. */
  readonly sent: Place[] = [];
  private tail: Uint8Array | undefined;
  private hasStarted = false;

  constructor(
    private readonly name: string,
    private readonly database: Database,
  ) {}

  spyOn(stream: StreamWriter): StreamWriter {
    return {
      read: (sequence) => stream.read(sequence),
      publish: (after, given) => {
        const messages = [...given];
        this.sent.push(JSON.parse(messages.at(-1)!));
        if (messages[0]!.includes('"follows":"floor"')) this.note('went on from the floor');
        return stream.publish(after, messages);
      },
      tail: async () => {
        const tail = await stream.tail();
        this.tail = tail.message;
        return tail;
      },
    };
  }

  async step(relay: Relay, signal: AbortSignal): Promise<void> {
    const before = { ...relay.counts, foreign: foreignCount(relay) };
    this.tail = undefined;
    await relay.step(signal);

    const { restores, refills, published } = relay.counts;
    if (restores > before.restores) {
      this.note(this.hasStarted ? 'found a restore while running' : 'found a restore at start');
    } else if (refills > before.refills) {
      this.note('refilled the stream');
    } else if (foreignCount(relay) > before.foreign) {
      this.noteForeignTail();
    } else if (published > before.published && !this.hasStarted) {
      if (this.parsedTail() !== undefined) this.note('continued after the tail');
    }
    this.hasStarted = true;
  }

  private noteForeignTail(): void {
    if (this.tail === undefined) {
      this.note('found a foreign message inside its batch');
      return;
    }
    const { head, tables } = this.database;
    const { epoch, origin } = this.parsedTail() ?? {};
    if (epoch === undefined) this.note('passed over junk');
    else if (epoch === Number.MAX_SAFE_INTEGER) this.note('passed over an absurd epoch');
    else if (origin !== tables.origin) this.note('passed over another database');
    else if (epoch < head.epoch) this.note('passed over an older epoch');
    else this.note('passed over another history');
  }

  private parsedTail(): { epoch?: number; origin?: string } | undefined {
    try {
      return JSON.parse(new TextDecoder().decode(this.tail));
    } catch {
      return undefined;
    }
  }

  private note(what: string): void {
    this.database.timeline.note(`relay ${what}`, this.name);
  }
}

function foreignCount({ counts }: Relay): number {
  return Object.values(counts.foreign).reduce((sum, count) => sum + count);
}
