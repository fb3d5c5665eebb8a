import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { systemClock as clock } from '../../../shared/base/clock.js';
import type { StreamReader, StreamWriter } from '../../../shared/feed/index.js';
import {
  Broker,
  JetStreamReader,
  JetStreamWriter,
  readBrokerSettings,
} from '../../../shared/jetstream/index.js';
import { silentLog as log } from '../../../shared/runtime/log.js';
import { Metrics } from '../../../shared/runtime/metrics.js';
import { Settings } from '../../../shared/runtime/settings.js';
import { Supervisor } from '../../../shared/runtime/supervisor.js';
import { sharedUrl } from '../../support/servers.js';
import { SimulatedStreamReader } from '../model/stream-reader.js';
import { SimulatedStreamWriter } from '../model/stream-writer.js';
import { freeRunning } from './free-running.js';
import * as model from '../model/broker.js';

const SOURCE = 'security';

/** The ports of a stream that does not exist yet, and what a test needs to do around them. */
export interface StreamRig {
  readonly writer: StreamWriter;
  /** On a connection of its own. */
  readonly rival: StreamWriter;
  readonly reader: StreamReader;
  readonly publishForeign: (text: string) => Promise<unknown>;
  readonly purge: () => Promise<unknown>;
  readonly deleteStream: () => Promise<unknown>;
  readonly sleep: (delayMs: number) => Promise<void>;
}

export async function simulatedStream(): Promise<StreamRig> {
  const { timeline, network, client, sleep } = freeRunning();
  const broker = new model.Broker(timeline);
  const link = network.link(client, 'broker');
  return {
    writer: new SimulatedStreamWriter(link, broker),
    rival: new SimulatedStreamWriter(link, broker),
    reader: new SimulatedStreamReader(link, broker),
    publishForeign: async (text) => broker.stream!.store(text),
    purge: async () => broker.stream!.purge(),
    deleteStream: async () => broker.deleteStream(),
    sleep,
  };
}

export async function realStream(): Promise<StreamRig> {
  const namespace = `contract-${randomBytes(6).toString('hex')}`;
  const broker = connect(namespace);
  const { stream, subject } = broker.addressOf(SOURCE);
  return {
    writer: new JetStreamWriter(broker, SOURCE),
    rival: new JetStreamWriter(connect(namespace), SOURCE),
    reader: new JetStreamReader(broker, SOURCE, 'contract'),
    publishForeign: (text) => broker.use(({ connection }) => connection.request(subject, text)),
    purge: () => broker.use(({ manager }) => manager.streams.purge(stream)),
    deleteStream: () => broker.use(({ manager }) => manager.streams.delete(stream)),
    sleep,
  };
}

function connect(namespace: string): Broker {
  const settings = new Settings({
    NATS_ADDRESS: sharedUrl('nats'),
    CONTROLFEED_NAMESPACE: namespace,
  });
  const onFatal = (error: Error) => {
    throw error;
  };
  const supervisor = new Supervisor({ clock, log, onFatal });
  const runtime = { clock, log, supervisor, metrics: new Metrics() };
  const broker = new Broker(readBrokerSettings(settings), runtime);
  onTestFinished(async () => {
    await supervisor.stop();
    await broker.close();
  });
  return broker;
}
