import { asError, ControlfeedError } from './error.js';

interface Waiter<Question, Answer> {
  readonly question: Question;
  resolve(answer: Answer): void;
  reject(error: Error): void;
}

/**
 * Lets callers that arrive together share one piece of work. Only one round runs at a time, and each
 * caller is served by a round that began after it arrived, so no answer is older than its question.
 */
export class Rounds<Question, Answer> {
  private waiting: Waiter<Question, Answer>[] = [];
  private busy = false;

  constructor(
    private readonly what: string,
    private readonly maxWaiting: number,
    /** Does a round's work, and returns the way to answer each of its questions. */
    private readonly round: (questions: Question[]) => Promise<(question: Question) => Answer>,
  ) {}

  ask(question: Question): Promise<Answer> {
    if (this.waiting.length >= this.maxWaiting) {
      const message = `${this.maxWaiting} ${this.what} are waiting already; try again shortly`;
      return Promise.reject(new ControlfeedError('TOO_MANY_REQUESTS', message));
    }
    return new Promise((resolve, reject) => {
      this.waiting.push({ question, resolve, reject });
      if (!this.busy) void this.serve();
    });
  }

  private async serve(): Promise<void> {
    this.busy = true;
    while (this.waiting.length > 0) {
      const waiters = this.waiting;
      this.waiting = [];
      try {
        const answer = await this.round(waiters.map((waiter) => waiter.question));
        for (const waiter of waiters) waiter.resolve(answer(waiter.question));
      } catch (error) {
        for (const waiter of waiters) waiter.reject(asError(error));
      }
    }
    this.busy = false;
  }
}
