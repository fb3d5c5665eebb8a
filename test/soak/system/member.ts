import { describeExit, type Exit } from '../../../cli/local-servers/index.js';
import { signalProcess } from '../../../cli/local-servers/process/signals.js';
import { identify, processTable } from '../../../cli/local-servers/process/table.js';

export interface Running {
  readonly pid: number;
  readonly exited: Promise<Exit>;
  stop(): Promise<void>;
  kill(): Promise<void>;
}

/** A server or a copy of a service, across all its restarts. */
export class Member {
  private running: Running | undefined;
  private suspended: string[] = [];

  constructor(
    readonly name: string,
    private readonly launch: () => Promise<Running>,
    private readonly onIncident: (incident: string) => void,
  ) {}

  async start() {
    const running = await this.launch();
    this.running = running;
    void running.exited.then((exit) => {
      if (this.running !== running) return;
      this.running = undefined;
      this.onIncident(`${this.name} ${describeExit(exit)}, unasked`);
    });
  }

  async kill() {
    await this.release()?.kill();
  }

  async stop() {
    this.resume();
    await this.release()?.stop();
  }

  /** PostgreSQL is many processes. The parent stops first, so that the list of them holds still. */
  suspend() {
    if (this.running === undefined) return;
    const { pid } = this.running;
    const identity = identify(pid);
    if (identity === undefined) return;
    this.suspendProcess(identity);
    for (const row of processTable()) if (row.parent === pid) this.suspendProcess(row.identity);
  }

  resume() {
    for (const identity of this.suspended.splice(0).reverse()) signalProcess(identity, 'SIGCONT');
  }

  private suspendProcess(identity: string) {
    this.suspended.push(identity);
    signalProcess(identity, 'SIGSTOP');
  }

  /** From here on its exit is expected. */
  private release() {
    const { running } = this;
    this.running = undefined;
    return running;
  }
}
