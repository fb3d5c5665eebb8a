import { setImmediate as nextTurn } from 'node:timers/promises';
import { MsgHdrsImpl, type MsgHdrs, type StreamInfo } from 'nats';
import { z } from 'zod';
import { ControlfeedError, messageOf } from '../base/index.js';
import type { Messages, PublishOutcome, StreamWriter, Tail } from '../feed/index.js';
import {
  isApiError,
  NO_MESSAGE,
  REQUEST_TIMEOUT_MS,
  STREAM_NOT_FOUND,
  type Broker,
  type Link,
  type StreamAddress,
} from './broker.js';
import { checkStreamConfig, newStreamConfig } from './stream-config.js';

const MESSAGES_A_TURN = 100;
const SUBJECTS_OVERLAP = 10065;
/** The account's or the server's: storage, streams, a byte limit that is missing, and one that is too high. */
const OVER_LIMITS = [10002, 10023, 10047, 10027, 10113, 10122];
const WRONG_LAST_SEQUENCE = [10071, 10164];

const ackSchema = z.object({
  seq: z.number().optional(),
  error: z.object({ err_code: z.number().optional(), description: z.string() }).optional(),
});

export class JetStreamWriter implements StreamWriter {
  private readonly address: StreamAddress;

  constructor(
    private readonly broker: Broker,
    source: string,
    /** Rejects if the source has been removed, so that its stream is not made again. */
    private readonly assertWanted?: () => Promise<unknown>,
  ) {
    this.address = broker.addressOf(source);
  }

  async tail(): Promise<Tail> {
    const { config, state } = await this.broker.use((link) => this.findOrCreate(link));
    checkStreamConfig(this.address, config);
    if (state.messages === 0) return { sequence: state.last_seq, message: undefined };
    // A last message that was deleted by hand reads as junk: the stream is not empty.
    const message = (await this.read(state.last_seq)) ?? new Uint8Array();
    return { sequence: state.last_seq, message };
  }

  read(sequence: number): Promise<Uint8Array | undefined> {
    return this.broker.use(async ({ manager }) => {
      try {
        return (await manager.streams.getMessage(this.address.stream, { seq: sequence })).data;
      } catch (error) {
        if (isApiError(error, NO_MESSAGE)) return undefined;
        throw error;
      }
    });
  }

  publish(after: number, messages: Messages): Promise<PublishOutcome> {
    return this.broker.use(async (link) => {
      // Only the ends are acknowledged. Each message expects the one before it, so the last can be
      // stored only if every place before it is filled.
      const acks: Promise<boolean>[] = [];
      let at = 0;
      for (const message of messages) {
        // Otherwise the database would sit idle, with its answer to the sequencer unread.
        if (at > 0 && at % MESSAGES_A_TURN === 0) await nextTurn();
        if (at === 0 || at === messages.length - 1) {
          const ack = this.send(link, after + at, message);
          // Its failure would end the process if it came before anyone waits for it.
          ack.catch(() => undefined);
          acks.push(ack);
        } else {
          link.connection.publish(
            this.address.subject,
            Buffer.from(message),
            expecting(after + at),
          );
        }
        at += 1;
      }
      const [first = true, last = first] = await Promise.all(acks);
      return { first, last };
    });
  }

  private async send({ connection }: Link, after: number, message: string): Promise<boolean> {
    const options = { ...expecting(after), timeout: REQUEST_TIMEOUT_MS };
    const reply = await connection.request(this.address.subject, message, options);
    const { seq, error } = ackSchema.parse(reply.json());
    if (error === undefined) return seq === after + 1;
    if (WRONG_LAST_SEQUENCE.includes(error.err_code ?? 0)) return false;
    throw new Error(error.description);
  }

  private async findOrCreate({ manager }: Link): Promise<StreamInfo> {
    try {
      return await manager.streams.info(this.address.stream);
    } catch (error) {
      if (!isApiError(error, STREAM_NOT_FOUND)) throw error;
    }
    await this.assertWanted?.();
    const { settings } = this.broker;
    try {
      return await manager.streams.add(newStreamConfig(this.address, settings));
    } catch (error) {
      if (!isApiError(error, SUBJECTS_OVERLAP, ...OVER_LIMITS)) throw error;
      const { stream, subject } = this.address;
      const why = isApiError(error, SUBJECTS_OVERLAP)
        ? `the stream ${await manager.streams.find(subject)} holds that subject`
        : `${messageOf(error)}, and NATS_STREAM_MAX_BYTES is ${settings.streamMaxBytes}`;
      const message = `the stream ${stream} cannot be made for ${subject}: ${why}`;
      throw new ControlfeedError('STREAM_UNUSABLE', message, { cause: error });
    }
  }
}

/**
 * There is no `Nats-Msg-Id`. The expected sequence already makes a retry harmless, and deduplication
 * would acknowledge, without storing, both a corrected retry and a refill after a purge.
 */
function expecting(lastSequence: number): { headers: MsgHdrs } {
  return { headers: new Expectation(lastSequence) };
}

/** The client's own encoder allocates a buffer for each message, which costs more than sending it. */
class Expectation extends MsgHdrsImpl {
  constructor(private readonly lastSequence: number) {
    super();
  }

  override encode(): Uint8Array {
    return Buffer.from(`NATS/1.0\r\nNats-Expected-Last-Sequence: ${this.lastSequence}\r\n\r\n`);
  }
}
