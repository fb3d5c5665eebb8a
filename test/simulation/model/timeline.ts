/** Far above what any run needs. Past it, something is spinning. */
const MAX_STEPS = 200_000;

interface Appointment {
  readonly atMs: number;
  readonly action: () => void;
}

/** Simulated time in whole milliseconds, and the record of what happened in it. */
export class Timeline {
  nowMs = 0;
  steps = 0;
  readonly trace: string[] = [];
  /** How often each kind of thing was noted. */
  readonly tally = new Map<string, number>();

  /** Latest first, so that the next is popped. */
  private readonly agenda: Appointment[] = [];
  private readonly watchers = new Map<string, (() => void)[]>();
  private failure: Error | undefined;

  /** Actions that are due together run in the order that they were asked for. */
  after(delayMs: number, action: () => void): () => void {
    const appointment: Appointment = { atMs: this.nowMs + Math.ceil(delayMs), action };
    let at = this.agenda.length;
    while (at > 0 && this.agenda[at - 1]!.atMs <= appointment.atMs) at -= 1;
    this.agenda.splice(at, 0, appointment);
    return () => {
      const place = this.agenda.indexOf(appointment);
      if (place !== -1) this.agenda.splice(place, 1);
    };
  }

  sleep(delayMs: number): Promise<void> {
    return new Promise((resolve) => this.after(delayMs, resolve));
  }

  /** Runs the next action, and then every promise reaction that it sets off. */
  async step(): Promise<void> {
    const next = this.agenda.pop();
    if (next !== undefined) {
      this.nowMs = next.atMs;
      this.steps += 1;
      if (this.steps > MAX_STEPS) throw new Error(`the run has taken over ${MAX_STEPS} steps`);
      next.action();
    }
    // Node empties the microtask queue before it turns to a tick that a microtask asked for.
    await new Promise((resolve) => process.nextTick(resolve));
    if (this.failure !== undefined) throw this.failure;
  }

  /** Ends the run at this step. A throw could be caught by the code under test, and retried. */
  fail(error: unknown): void {
    this.failure ??= error instanceof Error ? error : new Error(String(error));
  }

  note(kind: string, detail = ''): void {
    this.trace.push(`${this.nowMs} ${kind}${detail && ': '}${detail}`);
    this.tally.set(kind, this.count(kind) + 1);
    for (const action of this.watchers.get(kind)?.splice(0) ?? []) this.after(0, action);
  }

  count(kind: string): number {
    return this.tally.get(kind) ?? 0;
  }

  /** Runs the action just after this kind of thing is next noted. */
  when(kind: string, action: () => void): void {
    this.watchers.set(kind, [...(this.watchers.get(kind) ?? []), action]);
  }
}
