import { Agent, request } from 'undici';
import { ControlfeedError, messageOf } from '../../shared/base/index.js';
import type { Host } from '../../shared/runtime/host.js';
import { urlOf } from '../../shared/runtime/settings.js';

const CALL_TIMEOUT_MS = 3000;
const MAX_CONNECTIONS = 32;

/** TraderX's directory of people. */
export class People {
  /** Without any credentials that the URL had. */
  private readonly address: string;
  private readonly agent = new Agent({
    connections: MAX_CONNECTIONS,
    connect: { timeout: CALL_TIMEOUT_MS },
  });

  constructor(url: URL) {
    this.address = url.origin + url.pathname.replace(/\/+$/, '');
  }

  /** Only a 404 means no. Any other failure must not pass for a verdict on the user. */
  async knows(username: string): Promise<boolean> {
    const url = `${this.address}/People/GetPerson?LogonId=${encodeURIComponent(username)}`;
    const signal = AbortSignal.timeout(CALL_TIMEOUT_MS);
    try {
      const { statusCode, body } = await request(url, { dispatcher: this.agent, signal });
      await body.dump();
      if (statusCode === 200 || statusCode === 404) return statusCode === 200;
      throw new Error(`it answered ${statusCode}`);
    } catch (cause) {
      const why = signal.aborted ? `no answer in ${CALL_TIMEOUT_MS} ms` : messageOf(cause);
      const message = `the people service at ${this.address} is unavailable, so the user was not added: ${why}`;
      throw new ControlfeedError('SERVICE_UNAVAILABLE', message, { cause });
    }
  }

  close(): Promise<void> {
    return this.agent.destroy();
  }
}

export function connectPeople(host: Host): People | undefined {
  const url = host.settings.get('PEOPLE_SERVICE_URL', urlOf('http', 'https').optional());
  if (url === undefined) return undefined;
  const people = new People(url);
  host.onStop(() => people.close());
  return people;
}
