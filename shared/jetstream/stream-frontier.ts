import { isApiError, NO_MESSAGE, STREAM_NOT_FOUND, type Broker } from './broker.js';

/** A stream's last message, if it exists and has one. It changes nothing, so it creates no stream. */
export function readLastMessage(broker: Broker, source: string): Promise<Uint8Array | undefined> {
  const { stream, subject } = broker.addressOf(source);
  return broker.use(async ({ manager }) => {
    try {
      return (await manager.streams.getMessage(stream, { last_by_subj: subject })).data;
    } catch (error) {
      if (isApiError(error, NO_MESSAGE, STREAM_NOT_FOUND)) return undefined;
      throw error;
    }
  });
}
