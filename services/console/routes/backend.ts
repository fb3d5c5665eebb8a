import type { FastifyRequest } from 'fastify';
import { ControlfeedError, type Clock } from '../../../shared/base/index.js';
import { SharedReads } from '../shared-reads.js';
import type { Headers, Surveyor } from '../survey.js';
import { Watch } from '../watch.js';

const MAX_WATCHES = 50;

export const tags = ['console'];

/** The services behind the console, and in whose name they are asked. */
export class Backend {
  readonly reads: SharedReads;
  /** By token, since what one token may see is not for another. The one used longest ago is first. */
  private readonly watches = new Map<string, Watch>();

  constructor(
    readonly surveyor: Surveyor,
    private readonly hasOwnToken: boolean,
    private readonly clock: Clock,
  ) {
    this.reads = new SharedReads(clock);
  }

  /** So that the evidence names the person. */
  toAct({ headers: { authorization } }: FastifyRequest): Headers {
    return authorization === undefined ? {} : { authorization };
  }

  toRead(request: FastifyRequest): Headers {
    return this.hasOwnToken ? {} : this.toAct(request);
  }

  watchFor(headers: Headers): Watch {
    const { watches } = this;
    const token = headers.authorization ?? '';
    const watch = watches.get(token) ?? new Watch(this.surveyor, headers, this.clock);
    watches.delete(token);
    watches.set(token, watch);
    for (const name of watches.keys()) if (watches.size > MAX_WATCHES) watches.delete(name);
    return watch;
  }

  async act<T>(work: Promise<T>): Promise<T> {
    try {
      return await inItsOwnWords(work);
    } finally {
      this.reads.forget();
    }
  }
}

/** A person at the page has no use for the address of a service that answered, and sets no variable. */
export function inItsOwnWords<T>(call: Promise<T>): Promise<T> {
  return call.catch((error: unknown) => {
    if (!(error instanceof ControlfeedError)) throw error;
    const message = error.message.replace(/^\S+ answered: | \(check CONTROLFEED_TOKEN\)$/g, '');
    throw new ControlfeedError(error.code, message, { cause: error });
  });
}
