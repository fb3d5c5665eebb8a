import type { Follower } from './follower.js';
import type { Database } from './model/database.js';
import type { Routes } from './model/feed-reader.js';
import { check, type Ledger } from './oracle/ledger.js';
import type { Publisher } from './publisher.js';
import type { World } from './world.js';

/** For the new side to start and begin its term, and for the old one to ask. */
const NOTICE_MS = 3000;
/** After another fault there are also calls that must time out, and loops that back off. */
const RECOVERY_MS = 12_000;

/** A primary that has been failed over from, with its publishers, a writer and some of the replicas. */
export class OldPrimary {
  private isRunning = true;
  private noticeByMs: number;
  /** As when it began an epoch, or was bumped, before the new side could begin its term. It takes an operator to end that. */
  private hasOutranked = false;
  private readonly stranded: Follower;
  /** Its load balancer has both sides. */
  private readonly torn: Follower;

  constructor(
    private readonly world: World,
    private readonly database: Database,
    readonly ledger: Ledger,
    readonly publishers: Publisher[],
  ) {
    const { timeline, random, followers, writers } = world;
    this.noticeByMs = Math.max(timeline.nowMs + NOTICE_MS, world.disturbedMs + RECOVERY_MS);
    this.stranded = random.pick(followers);
    this.torn = random.pick(followers);
    writers
      .keepWriting(
        () => database,
        () => this.isRunning,
      )
      .catch((e: unknown) => timeline.fail(e));
  }

  routesFor(follower: Follower): Routes | undefined {
    const { random } = this.world;
    if (!this.isRunning) return undefined;
    const isOurs = follower === this.stranded || (follower === this.torn && random.chance(0.5));
    return isOurs ? random.pick(this.publishers) : undefined;
  }

  restart(place: number): void {
    this.publishers[place]!.process.kill();
    this.publishers[place] = this.world.newPublisher(this.database);
  }

  /** From when it could have noticed, its history is held to be replaced, so replicas must leave it in time. */
  check(): void {
    const { timeline, database: promoted, disturbedMs } = this.world;
    if (!this.isRunning) return;
    if (this.ledger.untilMs === Infinity) {
      const [old, own] = [this.database, promoted].map(
        ({ tables, head }) => [tables.term, head.epoch] as const,
      );
      this.hasOutranked ||= (old![0] - own![0] || old![1] - own![1]) > 0;
      this.noticeByMs = Math.max(this.noticeByMs, disturbedMs + RECOVERY_MS);
      if (this.hasOutranked || timeline.nowMs < this.noticeByMs) return;
      this.ledger.untilMs = timeline.nowMs;
    }
    for (const { process, primacy } of this.publishers) {
      const hasLooked = process.isRunning && primacy.address !== undefined;
      check(
        !hasLooked || primacy.successor !== undefined,
        () => `${process.name} goes on as the primary`,
      );
    }
  }

  /** Once faults have stopped: sees it superseded, and still so after a restart with no broker. Then ends it. */
  async retire(): Promise<void> {
    const { world } = this;
    const { timeline, network, plan } = world;
    while (this.ledger.untilMs === Infinity) {
      if (this.hasOutranked) await this.takeBack();
      await world.runFor(500);
    }
    await world.runFor(1500);
    check(
      !this.stranded.process.isAlive || !this.stranded.replica.isReady,
      () => `${this.stranded.name} is ready beside a superseded primary`,
    );

    for (const { process } of this.publishers.splice(0)) process.kill();
    const restarted = world.newPublisher(this.database);
    this.publishers.push(restarted);
    const cutOff = { server: 'broker', kind: 'silence', client: restarted.process } as const;
    network.impairments.add(cutOff);
    await world.runFor(Math.min(2000, plan.maxStalenessMs));
    network.impairments.delete(cutOff);
    timeline.note('old primary stayed superseded');
    restarted.process.kill();
    this.isRunning = false;
  }

  private async takeBack(): Promise<void> {
    const { world } = this;
    await world.runFor(RECOVERY_MS);
    world.publishers[0]!.bumpEpoch().catch((error: unknown) => world.timeline.fail(error));
    await world.runFor(NOTICE_MS);
    this.hasOutranked = false;
    this.noticeByMs = world.timeline.nowMs;
  }
}
