import { Agent, request } from 'undici';

/** No connection outlives its request by long, so a restarted service is met with a new one. */
const dispatcher = new Agent({ keepAliveTimeout: 200, keepAliveMaxTimeout: 200 });

type Headers = Record<string, string>;

/** A service as its HTTP clients see it. */
export class Endpoint {
  constructor(readonly url: string) {}

  /** A string or bytes go as they are, and anything else as JSON. */
  async call(method: string, path: string, body?: unknown, headers: Headers = {}) {
    const isRaw = typeof body === 'string' || body instanceof Uint8Array;
    const response = await request(this.url + path, {
      dispatcher,
      method,
      headers: {
        ...(body === undefined ? {} : { 'content-type': 'application/json' }),
        ...headers,
      },
      body: isRaw || body === undefined ? body : JSON.stringify(body),
    });
    const text = await response.body.text();
    const isJson = String(response.headers['content-type']).startsWith('application/json');
    const json: any = isJson && text !== '' ? JSON.parse(text) : undefined;
    return { status: response.statusCode, headers: response.headers, text, body: json };
  }

  get(path: string, headers?: Headers) {
    return this.call('GET', path, undefined, headers);
  }

  post(path: string, body?: unknown, headers?: Headers) {
    return this.call('POST', path, body, headers);
  }

  put(path: string, body?: unknown, headers?: Headers) {
    return this.call('PUT', path, body, headers);
  }

  delete(path: string, headers?: Headers) {
    return this.call('DELETE', path, undefined, headers);
  }

  /** The body of an answer that must be a success. */
  async ok(method: string, path: string, body?: unknown, headers?: Headers) {
    const answer = await this.call(method, path, body, headers);
    if (answer.status >= 300) throw new Error(`${method} ${path}: ${answer.status} ${answer.text}`);
    return answer.body;
  }

  /** The sum of the series that have these labels. It fails if there is none. */
  async metric(name: string, labels: Record<string, string> = {}) {
    const fullName = /^(process|nodejs)_/.test(name) ? name : `controlfeed_${name}`;
    const values = (await this.get('/metrics')).text
      .split('\n')
      .filter((line) => line.split(/[{ ]/)[0] === fullName)
      .filter((line) => Object.entries(labels).every(([k, v]) => line.includes(`${k}="${v}"`)))
      .map((line) => Number(line.split(' ').at(-1)));
    if (values.length === 0) throw new Error(`no series ${fullName} ${JSON.stringify(labels)}`);
    return values.reduce((sum, value) => sum + value);
  }

  putStock(ticker: string, companyName: string) {
    return this.ok('PUT', `/stocks/${encodeURIComponent(ticker)}`, { companyName });
  }

  head(source = 'security') {
    return this.ok('GET', `/feeds/${source}/head`);
  }

  async replica(source = 'security') {
    return (await this.ok('GET', '/replica')).sources[source];
  }

  /** The stocks that a gateway holds. */
  async stocks() {
    const { securities } = await this.ok('GET', '/risk/control/snapshot');
    return new Map<string, string>(securities.map((s: any) => [s.ticker, s.companyName]));
  }

  /** `ACCEPTED`, or the reason why not. */
  async admit(ticker: string, accountId = 22214): Promise<string> {
    const { body } = await this.post('/risk/admit', { accountId, ticker });
    return body.reason ?? body.decision;
  }
}
