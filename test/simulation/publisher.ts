import {
  encodeDelta,
  writeSnapshot,
  type Position,
  type ProbeAnswer,
} from '../../shared/feed/index.js';
import { raiseEpoch } from '../../shared/outbox/epoch.js';
import { HeadProbe } from '../../shared/outbox/probe.js';
import { Relay } from '../../shared/outbox/relay.js';
import { Sequencer } from '../../shared/outbox/sequencer.js';
import { Supervisor, type Step } from '../../shared/runtime/supervisor.js';
import { security as definition } from '../../shared/sources/index.js';
import type { Database } from './model/database.js';
import type { Routes } from './model/feed-reader.js';
import { SimulatedJournal } from './model/journal.js';
import { Process } from './model/process.js';
import { SimulatedStreamWriter } from './model/stream-writer.js';
import { RelayWatch } from './relay-watch.js';
import type { World } from './world.js';

/** An idle relay's step: its wait, and the round trips of a tail check. */
const MAX_IDLE_STEP_MS = 1500;

/** One life of a publisher: the production parts, wired as `Source` wires them. */
export class Publisher implements Routes {
  readonly process: Process;
  readonly sequencer: Sequencer;
  readonly relay: Relay;
  readonly watch: RelayWatch;
  private readonly workedAtMs = { sequencer: -Infinity, relay: -Infinity };
  private readonly journal: SimulatedJournal;
  private readonly headProbe: HeadProbe;

  constructor(
    name: string,
    private readonly world: World,
    database: Database,
  ) {
    const { timeline, random, network, broker, plan } = world;
    const { pollIntervalMs, batchRows, batchEntries } = plan;
    const clock = (this.process = new Process(name, timeline, random));
    const journal = (this.journal = new SimulatedJournal(
      network.link(clock, 'database'),
      database,
    ));
    const parts = { definition, journal, clock, log: clock.log };

    const watch = (this.watch = new RelayWatch(name, database));
    const stream = watch.spyOn(new SimulatedStreamWriter(network.link(clock, 'broker'), broker));
    const relay = (this.relay = new Relay({ ...parts, stream, batchEntries }));
    const onAppended = relay.offer.bind(relay);
    this.sequencer = new Sequencer({ ...parts, pollIntervalMs, batchRows, onAppended });
    this.headProbe = new HeadProbe(journal, this.sequencer);

    const supervisor = new Supervisor({ ...parts, onFatal: (error) => timeline.fail(error) });
    this.run(supervisor, 'sequencer', (signal) => this.sequencer.step(signal));
    this.run(supervisor, 'relay', (signal) => watch.step(relay, signal));
  }

  /** Whether each loop has finished a step lately, as opposed to failing or hanging. */
  get isWorking(): boolean {
    const { nowMs } = this.world.timeline;
    return Object.values(this.workedAtMs).every((atMs) => nowMs - atMs <= MAX_IDLE_STEP_MS);
  }

  async probe(position: Position | undefined): Promise<ProbeAnswer> {
    const answer = await this.headProbe.answer(position);
    this.world.timeline.note('probe answered', `${answer.version} ${answer.known}`);
    return answer;
  }

  async snapshot(): Promise<Uint8Array> {
    await this.headProbe.answer();
    const { head, rows } = await this.journal.query((db) => ({ head: db.head, rows: db.latest() }));
    this.world.timeline.note('snapshot read', `${head.version}`);
    async function* pages() {
      yield rows;
    }
    const chunks: Uint8Array[] = [];
    for await (const chunk of writeSnapshot(definition.name, head, pages())) chunks.push(chunk);
    return Buffer.concat(chunks);
  }

  async journalPage(after: number): Promise<string[]> {
    const entries = await this.journal.entriesAfter(after, this.world.plan.journalPageEntries);
    return entries.map((entry) => encodeDelta(definition, entry, {}));
  }

  async bumpEpoch(): Promise<void> {
    const cause = { actor: 'operator', reason: 'a drill' };
    this.relay.offer([await this.journal.withHeadLock((locked) => raiseEpoch(locked, cause))]);
  }

  private run(supervisor: Supervisor, loop: 'sequencer' | 'relay', step: Step): void {
    supervisor.run(loop, async (signal) => {
      await step(signal);
      this.workedAtMs[loop] = this.world.timeline.nowMs;
    });
  }
}
