import { ControlfeedError, Rounds, sleep, Wakeup, type Clock } from '../../base/index.js';
import type { Entry, Peers } from '../../feed/index.js';
import {
  outranks,
  raiseEpoch,
  sign,
  verify,
  type Claim,
  type EpochCause,
  type Journal,
  type LockedJournal,
  type Tenure,
} from '../../journal/index.js';
import type { Log } from '../../runtime/log.js';
import type { Step } from '../../runtime/supervisor.js';

const ASK_INTERVAL_MS = 1000;
const ANSWER_TIMEOUT_MS = 500;
/** A process that has not asked for this long was paused or cut off, and asks before it confirms anyone. */
const ASKED_LATELY_MS = 5000;
const HEARD_LATELY_MS = 10_000;
const REST_MS = 250;
const MAX_WAITING = 20_000;
const ACTOR = 'publisher';

export interface PrimacyOptions {
  readonly source: string;
  readonly journal: Journal;
  /** Changes with each new connection of the journal's, which may be to another copy. */
  readonly dials?: () => number;
  readonly peers: Peers;
  readonly clock: Clock;
  readonly log: Log;
}

/**
 * Decides whether this copy of the database is the primary. A promoted standby has the same origin and
 * epoch as the primary that it left behind, so the two are ranked by their terms.
 *
 * 1. A copy that finds itself on another server begins a new term, unless a live one outranks it.
 * 2. A copy that is outranked by a live one is superseded, until its own term rises past that one's.
 * 3. Only a signed claim counts, and only one that shows its sender to be alive. So junk fences no one,
 *    and neither does the past of a database that was restored.
 */
export class Primacy {
  private tenure: Tenure | undefined;
  private tenureDials: number | undefined;
  /** Kept here too, since it must hold even while the database takes no write. */
  private met: Claim | undefined;
  private heard: { address: string; isSuperseded: boolean; atMs: number } | undefined;
  private askedMs = -Infinity;
  private peerAskedMs = -Infinity;
  private mustAsk = true;
  private isListening = false;
  private signed: string | undefined;
  private readonly wakeup: Wakeup;
  private readonly reads = new Rounds<void, Tenure>('reads of the term', MAX_WAITING, async () => {
    const tenure = await this.options.journal.tenure();
    // What was asked on behalf of another server says nothing of this one.
    if (tenure.claim.instance !== this.tenure?.claim.instance) this.askedMs = -Infinity;
    this.tenure = tenure;
    this.tenureDials = this.options.dials?.();
    this.signed = sign({ claim: tenure.claim }, tenure.secret);
    if (this.met !== undefined && !outranks(this.met, tenure.claim)) this.met = undefined;
    return () => tenure;
  });
  private asking: Promise<void> | undefined;

  constructor(private readonly options: PrimacyOptions) {
    this.wakeup = new Wakeup(options.clock);
  }

  get address(): string | undefined {
    return this.tenure?.claim.address;
  }

  /** The copy that has taken over, if one has. */
  get successor(): Claim | undefined {
    const { tenure } = this;
    return [this.met, tenure?.supersededBy].find(
      (rival) => rival !== undefined && tenure !== undefined && outranks(rival, tenure.claim),
    );
  }

  /** Another copy whose publisher is running. */
  get otherCopy(): { address: string; isSuperseded: boolean } | undefined {
    const { heard } = this;
    if (heard === undefined || this.options.clock.nowMs() - heard.atMs > HEARD_LATELY_MS)
      return undefined;
    return { address: heard.address, isSuperseded: heard.isSuperseded };
  }

  /** As last seen. */
  refusal(): ControlfeedError | undefined {
    const { successor, address = '' } = this;
    if (successor === undefined) return undefined;
    return new ControlfeedError(
      'SUPERSEDED',
      `the database at ${address} has been superseded by its copy at ${successor.address}; use that ` +
        `one, or take the source back with \`controlfeed epoch bump ${this.options.source}\``,
    );
  }

  assert(): void {
    const refusal = this.refusal();
    if (refusal !== undefined) throw refusal;
  }

  /**
   * Throws `SUPERSEDED`, having asked first if it has not lately. `carried` is a claim that a replica was
   * given moments ago. Returns this copy's own, for the replica to carry on.
   */
  async confirm(carried?: string): Promise<string | undefined> {
    if (this.tenureDials !== this.options.dials?.()) await this.reads.ask();
    await this.askUnlessLately();
    if (carried !== undefined && carried !== this.signed) await this.hearCarried(carried);
    this.assert();
    return this.signed;
  }

  async askUnlessLately(): Promise<void> {
    // The first may have begun before a pause.
    for (let tries = 0; tries < 2 && !this.hasAskedLately(); tries++) await this.ask();
  }

  /** For a loop that must rest on a copy that is superseded. */
  whilePrimary(step: Step): Step {
    return async (signal) => {
      await this.askUnlessLately();
      if (this.successor === undefined) return step(signal);
      return sleep(this.options.clock, REST_MS, signal);
    };
  }

  async step(signal: AbortSignal): Promise<void> {
    await this.ask();
    await this.wakeup.wait(ASK_INTERVAL_MS, signal);
  }

  /** A loop of its own, so that a database which takes no writes does not keep it from asking. */
  async record(): Promise<void> {
    const { tenure, met } = this;
    if (tenure === undefined || !this.hasAskedLately()) return;
    const { claim, recordedLineage, supersededBy } = tenure;
    if (met !== undefined && (supersededBy === undefined || outranks(met, supersededBy))) {
      await this.amend(tenure, async (locked) => {
        await locked.markSuperseded(met);
        const { term, address: by } = met;
        await locked.recordEvidence({ kind: 'superseded', actor: ACTOR, term, by });
      });
    } else if (this.successor === undefined && recordedLineage !== claim.lineage) {
      await this.amend(tenure, (locked) =>
        recordedLineage === undefined
          ? locked.setTerm(claim.term, claim.lineage)
          : this.beginTerm(locked, claim, ACTOR),
      );
    }
  }

  /** A new epoch in a new term, which supersedes every other copy. */
  async takeOver(cause: EpochCause): Promise<Entry> {
    const { claim } = await this.reads.ask();
    const { successor } = this;
    const entry = await this.options.journal.withHeadLock(async (locked) => {
      const term = nextTerm(locked, successor);
      await locked.setTerm(term, claim.lineage);
      return raiseEpoch(locked, cause, successor?.epoch);
    });
    await this.announce();
    return entry;
  }

  private hasAskedLately(): boolean {
    return this.options.clock.nowMs() - this.askedMs < ASKED_LATELY_MS;
  }

  private ask(): Promise<void> {
    return (this.asking ??= this.askPeers().finally(() => (this.asking = undefined)));
  }

  /** Only a copy that outranks the asker answers, so silence is the usual reply. */
  private async askPeers(): Promise<void> {
    const { peers, clock } = this.options;
    const startedMs = clock.nowMs();
    const { claim, secret } = await this.reads.ask();
    // One question a second does for all the processes on a database: whoever asks records the answer.
    const isCovered = startedMs - this.peerAskedMs < ASK_INTERVAL_MS && this.hasAskedLately();
    if (this.mustAsk || !isCovered) {
      this.mustAsk = false;
      const nonce = clock.random();
      const question = sign({ claim, nonce, isSuperseded: this.successor !== undefined }, secret);
      const answer = await peers.ask(question, ANSWER_TIMEOUT_MS, (text) => {
        const letter = verify(text, secret);
        return letter?.nonce === nonce && outranks(letter.claim, claim) ? letter : undefined;
      });
      if (answer !== undefined) {
        // After a restart between the two reads, the answer could be of this very server.
        const now = (await this.reads.ask()).claim;
        if (now.instance === claim.instance && now.instance !== answer.claim.instance)
          this.meet(answer.claim, now);
      }
    }
    if (this.tenure?.claim.instance === claim.instance) this.askedMs = startedMs;
    // Not before, or the first question would wait for this process's own silence.
    if (!this.isListening) peers.listen((question) => this.answer(question));
    this.isListening = true;
  }

  private async answer(text: string): Promise<string | undefined> {
    const { tenure } = this;
    const question = tenure && verify(text, tenure.secret);
    if (tenure === undefined || question?.nonce === undefined) return undefined;
    const { claim: theirs, nonce, isSuperseded = false } = question;
    const atMs = this.options.clock.nowMs();
    if (theirs.instance === tenure.claim.instance) {
      if (!isSuperseded && this.asking === undefined) this.peerAskedMs = atMs;
      return undefined;
    }

    const { claim, secret } = await this.reads.ask();
    if (theirs.instance === claim.instance) return undefined;
    this.heard = { address: theirs.address, isSuperseded, atMs };
    if (isSuperseded || this.successor !== undefined) return undefined;
    if (outranks(claim, theirs)) return sign({ claim, nonce }, secret);
    if (outranks(theirs, claim)) this.askSoon();
    return undefined;
  }

  /**
   * A restore lowers the term too. So a higher one counts only from a server that this copy does not descend
   * from: the claim of its own, or of the one that it was just promoted from, may be from before a restore.
   */
  private async hearCarried(text: string): Promise<void> {
    const carried = this.tenure && verify(text, this.tenure.secret)?.claim;
    if (carried === undefined) return;
    const isSuccessor = (own: Tenure | undefined): boolean =>
      own !== undefined &&
      carried.term > own.claim.term &&
      ![own.claim.lineage, own.recordedLineage].includes(carried.lineage);
    if (this.successor !== undefined || !isSuccessor(this.tenure)) return;
    const own = await this.reads.ask();
    if (isSuccessor(own)) this.meet(carried, own.claim);
  }

  private meet(rival: Claim, own: Claim): void {
    if (!outranks(rival, own) || !outranks(rival, this.successor ?? own)) return;
    this.met = rival;
    this.options.log.error(
      { database: own.address, by: rival.address },
      'another copy of the database has taken over, so this source has stopped',
    );
  }

  /** Does nothing if another process has been first. */
  private async amend(read: Tenure, work: (locked: LockedJournal) => Promise<void>): Promise<void> {
    await this.options.journal.withHeadLock(async (locked) => {
      if (locked.term === read.claim.term) await work(locked);
    });
    await this.announce();
  }

  private async beginTerm(locked: LockedJournal, own: Claim, actor: string): Promise<void> {
    const term = nextTerm(locked);
    await locked.setTerm(term, own.lineage);
    await locked.recordEvidence({ kind: 'term', actor, term, database: own.address });
    this.options.log.warn({ term }, 'the database is on another server, so a new term begins');
  }

  private async announce(): Promise<void> {
    await this.reads.ask();
    this.askSoon();
  }

  private askSoon(): void {
    this.mustAsk = true;
    this.wakeup.wake();
  }
}

/** The time puts in order two copies that began their terms unseen by each other. */
function nextTerm({ term, now }: LockedJournal, rival?: Claim): number {
  return Math.max(term + 1, (rival?.term ?? 0) + 1, now.getTime());
}
