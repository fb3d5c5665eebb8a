import { DiscardPolicy, RetentionPolicy, StorageType, type StreamConfig } from 'nats';
import { ControlfeedError } from '../base/index.js';
import { STREAM_RETENTION } from '../feed/index.js';
import type { StreamAddress } from './broker.js';
import { MAX_DELTA_BYTES, type BrokerSettings } from './settings.js';

export function newStreamConfig(
  address: StreamAddress,
  { streamReplicas, streamMaxBytes }: BrokerSettings,
): Partial<StreamConfig> {
  return {
    name: address.stream,
    subjects: [address.subject],
    storage: StorageType.File,
    retention: RetentionPolicy.Limits,
    discard: DiscardPolicy.Old,
    max_msgs: STREAM_RETENTION,
    max_bytes: streamMaxBytes === 0 ? -1 : streamMaxBytes,
    num_replicas: streamReplicas,
  };
}

/** A stream that someone else made is used as it is, unless a feed cannot work on it. */
export function checkStreamConfig(address: StreamAddress, config: StreamConfig): void {
  const fault = findFault(address, config);
  if (fault === undefined) return;
  throw new ControlfeedError(
    'STREAM_UNUSABLE',
    `the stream ${address.stream} cannot carry a feed: ${fault}. ` +
      'Change that, or delete the stream so that it is made anew from the journal',
  );
}

function findFault(address: StreamAddress, config: StreamConfig): string | undefined {
  if (config.sealed) return 'it is sealed';
  if (config.mirror !== undefined) return 'it is a mirror';
  if (config.sources?.length) return 'it has sources, whose messages would come between deltas';
  if (config.subject_transform !== undefined) return 'it has a subject_transform';
  if (!config.subjects.some((pattern) => matches(pattern, address.subject))) {
    return `its subjects do not include ${address.subject}`;
  }
  if (config.retention !== RetentionPolicy.Limits) {
    return `its retention is ${config.retention}, and must be limits`;
  }
  if (config.no_ack === true) return 'it has no_ack';
  const limited = [config.max_msgs, config.max_bytes].some((limit) => limit > 0);
  if (config.discard === DiscardPolicy.New && (limited || config.discard_new_per_subject)) {
    return 'its discard policy is new, so it would refuse deltas once it is full';
  }
  for (const limit of ['max_msg_size', 'max_bytes'] as const) {
    if (config[limit] > 0 && config[limit] < MAX_DELTA_BYTES) {
      return `its ${limit} is ${config[limit]}, and a delta can have ${MAX_DELTA_BYTES} bytes`;
    }
  }
  return undefined;
}

function matches(pattern: string, subject: string): boolean {
  const wanted = pattern.split('.');
  const tokens = subject.split('.');
  const fits =
    wanted.at(-1) === '>' ? tokens.length >= wanted.length : tokens.length === wanted.length;
  return fits && wanted.every((token, at) => ['*', '>', tokens[at]].includes(token));
}
