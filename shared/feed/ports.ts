/** The narrow interfaces between the parts of a feed. The simulation implements them too. */
import type { Delta } from './delta.js';
import type { Probe, ProbeAnswer } from './probe.js';

/** A source as a subscriber sees it. Every call has a deadline. */
export interface FeedReader {
  /** It may be behind the outbox. The caller aborts the signal when it has finished reading. */
  snapshot(signal: AbortSignal): Promise<AsyncIterable<Uint8Array>>;
  probe(probe: Probe, signal: AbortSignal): Promise<ProbeAnswer>;
  /** The next entries after a version: at least one, unless there are none. Throws `HISTORY_GONE` below the replay floor. */
  journal(after: number, signal: AbortSignal): Promise<Delta[]>;
}

/** A stream as a subscriber sees it. */
export interface StreamReader {
  /**
   * Resolves once a new consumer exists. It hands over each later message in order until the signal
   * aborts, or reports once that it is lost. It never steps over a message.
   */
  subscribe(consumer: Consumer, signal: AbortSignal): Promise<void>;
}

export interface Consumer {
  onMessages(messages: readonly Uint8Array[]): void;
  onLost(cause: string): void;
}

/** A stream as the relay sees it. Every call has a deadline. */
export interface StreamWriter {
  /** Creates the stream if it is missing. */
  tail(): Promise<Tail>;
  read(sequence: number): Promise<Uint8Array | undefined>;
  /** Sends messages for the sequences after `after`. Each is stored there, or not at all. */
  publish(after: number, messages: Messages): Promise<PublishOutcome>;
}

/** Each may be made only as it is sent, so that the collector has no batch of them to copy. */
export interface Messages extends Iterable<string> {
  readonly length: number;
}

export interface Tail {
  readonly sequence: number;
  /** Absent if the stream is empty. */
  readonly message: Uint8Array | undefined;
}

/** Whether the first and the last message of a batch were stored where they were expected. */
export interface PublishOutcome {
  readonly first: boolean;
  readonly last: boolean;
}

/** The other processes that run a source of this name, whichever database they have. */
export interface Peers {
  /** The first answer that `read` makes something of, if one comes in time. It never fails. */
  ask<T>(
    question: string,
    timeoutMs: number,
    read: (answer: string) => T | undefined,
  ): Promise<T | undefined>;
  /** From now on. Where `answer` gives nothing, nothing is sent. */
  listen(answer: (question: string) => Promise<string | undefined>): void;
}

/** How many of the newest entries a stream keeps. */
export const STREAM_RETENTION = 100_000;
