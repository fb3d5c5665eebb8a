import type { Timeline } from './timeline.js';

export interface Stored {
  readonly sequence: number;
  readonly bytes: Uint8Array;
}

/** One life of a stream. Its consumers end with it. */
export class Stream {
  /** Told of each new message. */
  readonly consumers = new Set<() => void>();

  constructor(
    private readonly timeline: Timeline,
    public messages: Stored[] = [],
    public lastSequence = 0,
  ) {}

  /** Says whether it was stored. A foreign writer expects nothing. */
  store(text: string, expectedLast?: number): boolean {
    if (expectedLast !== undefined && expectedLast !== this.lastSequence) return false;
    this.lastSequence += 1;
    this.messages.push({ sequence: this.lastSequence, bytes: Buffer.from(text) });
    this.timeline.note('stored', `${this.lastSequence} ${text.slice(0, 76)}`);
    for (const notify of this.consumers) notify();
    return true;
  }

  after(sequence: number): Stored[] {
    return this.messages.filter((message) => message.sequence > sequence);
  }

  /** Sequences go on from where they were. */
  purge(): void {
    this.messages = [];
  }
}

/** A JetStream server, with room for the one stream. */
export class Broker {
  stream: Stream | undefined;
  /** On the subject where publishers ask each other who is the primary. */
  readonly listeners = new Set<(question: string, reply: (text: string) => void) => void>();

  constructor(readonly timeline: Timeline) {}

  findOrCreate(): Stream {
    return (this.stream ??= new Stream(this.timeline));
  }

  deleteStream(): void {
    this.stream = undefined;
  }

  /** Restarts without the newest messages, though it had acknowledged them. */
  rewind(count: number): void {
    if (this.stream === undefined) return;
    const { messages, lastSequence } = this.stream;
    const kept = messages.slice(0, Math.max(0, messages.length - count));
    this.stream = new Stream(this.timeline, kept, lastSequence - (messages.length - kept.length));
  }
}
