import { Readable } from 'node:stream';
import cors from '@fastify/cors';
import {
  fastify,
  LogController,
  type FastifyBaseLogger,
  type FastifyInstance,
  type FastifyReply,
  type FastifyRequest,
  type RawReplyDefaultExpression,
  type RawRequestDefaultExpression,
  type RawServerDefault,
} from 'fastify';
import { validatorCompiler, type ZodTypeProvider } from 'fastify-type-provider-zod';
import {
  ControlfeedError,
  decodeUtf8,
  errorOf,
  isJsonObject,
  parseExactJson,
  quote,
} from '../base/index.js';
import {
  allowsOrigin,
  authorise,
  refuseForeignPages,
  type AccessSettings,
  type Role,
} from './access.js';
import { refuseUnreadable, sendError } from './http-errors.js';
import { describeRoutes } from './openapi.js';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** The role that a route needs. A route that names none is for operators only. */
    role?: Role | 'anyone';
    /** A header that may carry the token in place of `Authorization`. */
    tokenHeader?: string;
  }
  interface FastifyRequest {
    /** The name of the caller's token, or `anonymous`. */
    actor: string;
    actorRole: Role;
  }
}

export type App = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

export const MAX_BODY_BYTES = 64 * 1024;
const MAX_PARAMETER_CHARACTERS = 1024;
const MAX_CONNECTIONS = 10_000;
/** Each holds a page until its client reads it. By route, so that lists cannot crowd out snapshots. */
const MAX_STREAMS_PER_ROUTE = 500;
/** How long a client may take to send a request, and how long it may leave an answer unread. */
const REQUEST_TIMEOUT_MS = 120_000;
const IDLE_SOCKET_TIMEOUT_MS = 90_000;

/** A server with what all services share: access rules, exact JSON, error bodies and OpenAPI. */
export async function createApp(
  title: string,
  access: AccessSettings,
  log: FastifyBaseLogger,
): Promise<App> {
  const app = fastify({
    loggerInstance: log,
    logController: new LogController({ disableRequestLogging: true }),
    bodyLimit: MAX_BODY_BYTES,
    requestTimeout: REQUEST_TIMEOUT_MS,
    connectionTimeout: IDLE_SOCKET_TIMEOUT_MS,
    return503OnClosing: false,
    frameworkErrors: sendError,
    clientErrorHandler: refuseUnreadable,
    routerOptions: {
      ignoreTrailingSlash: true,
      ignoreDuplicateSlashes: true,
      maxParamLength: MAX_PARAMETER_CHARACTERS,
    },
  }).withTypeProvider<ZodTypeProvider>();
  app.server.maxConnections = MAX_CONNECTIONS;

  app.setNotFoundHandler((request) => {
    const path = quote(request.url.replace(/\?.*/s, ''));
    throw new ControlfeedError('NOT_FOUND', `there is no route ${request.method} ${path}`);
  });
  await app.register(cors, {
    origin: (origin, done) => done(null, origin !== undefined && allowsOrigin(access, origin)),
    methods: ['GET', 'POST', 'PUT', 'DELETE'],
  });
  applyConventions(app, access);

  await describeRoutes(app, title);
  return app;
}

/** The access rules, exact JSON and error bodies, for a whole server or one plugin inside a user's. */
export function applyConventions(app: App, access: AccessSettings): void {
  app.setValidatorCompiler(validatorCompiler);
  // Response schemas give the types and the OpenAPI document. Records leave as they were written.
  app.setSerializerCompiler(() => (body) => JSON.stringify(body));
  app.setErrorHandler(sendError);
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('application/json', { parseAs: 'buffer' }, parseBody);
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_, body, done) => {
    const message = 'send the body with Content-Type: application/json';
    done(body.length === 0 ? null : new ControlfeedError('UNSUPPORTED_MEDIA_TYPE', message));
  });

  if (!app.hasRequestDecorator('actor')) app.decorateRequest('actor', '');
  if (!app.hasRequestDecorator('actorRole')) app.decorateRequest('actorRole', 'read');
  app.addHook('onRequest', (request, reply, done) => {
    reply.header('x-content-type-options', 'nosniff');
    refuseForeignPages(access, request.headers);
    const { role = 'operator', tokenHeader } = request.routeOptions.config;
    if (role !== 'anyone' && !request.is404) {
      const caller = authorise(access, role, tokenOf(request, tokenHeader), request.headers);
      request.actor = caller.name;
      request.actorRole = caller.role;
    }
    done();
  });

  // A template such as `?after=&key=` leaves parameters empty, and means them to be unset.
  app.addHook('preValidation', (request, _, done) => {
    const { query } = request;
    if (isJsonObject(query) && Object.values(query).includes('')) {
      request.query = Object.fromEntries(Object.entries(query).filter(([, value]) => value !== ''));
    }
    done();
  });
}

function tokenOf(request: FastifyRequest, tokenHeader: string | undefined): string | undefined {
  const alternative = tokenHeader === undefined ? undefined : request.headers[tokenHeader];
  if (typeof alternative === 'string') return alternative;
  return /^Bearer +(.*)$/i.exec(request.headers.authorization ?? '')?.[1];
}

function parseBody(
  _request: FastifyRequest,
  body: Buffer,
  done: (error: Error | null, value?: unknown) => void,
): void {
  // Browser clients send a JSON content type with no body on GET and DELETE.
  if (body.length === 0) {
    done(null, undefined);
    return;
  }
  const text = decodeUtf8(body);
  const json = text.ok ? parseExactJson(text.value.replace(/^\uFEFF/, '')) : text;
  if (json.ok) done(null, json.value.value);
  else done(errorOf(json, 'body'));
}

const streamsByRoute = new WeakMap<object, Set<Readable>>();

/**
 * Streams an answer at the client's pace. A failure before the first chunk is an ordinary error
 * response. A later one cuts the connection, so that a short answer cannot pass for a whole one.
 */
export function sendChunks(
  reply: FastifyReply,
  contentType: string,
  chunks: AsyncIterable<string | Uint8Array>,
): Promise<never> {
  const { config: route } = reply.routeOptions;
  const streams = streamsByRoute.get(route) ?? new Set();
  if (streams.size >= MAX_STREAMS_PER_ROUTE) {
    const message = `${MAX_STREAMS_PER_ROUTE} answers are being sent already; try again shortly`;
    throw new ControlfeedError('TOO_MANY_REQUESTS', message);
  }
  const stream = Readable.from(chunks, { objectMode: false });
  streamsByRoute.set(route, streams.add(stream));
  stream.once('error', (error) => {
    if (reply.raw.headersSent && !reply.raw.destroyed)
      reply.log.warn({ error, route: route.url }, 'an answer failed after it had begun');
  });
  whenClosed(reply, () => {
    streams.delete(stream);
    // Fastify would read it to the end after answering a HEAD request.
    stream.destroy();
  });
  return send(reply.type(contentType), stream);
}

/** Sends JSON text, or a value whose shape the compiler cannot know, such as a stored row. */
export function sendJson(reply: FastifyReply, json: string | object): Promise<never> {
  return send(reply.type('application/json'), json);
}

/** The result stands in for the body, so it must pass for whatever type the route declares. */
function send(reply: FastifyReply, body: unknown): Promise<never> {
  // eslint-disable-next-line @typescript-eslint/consistent-type-assertions
  return Promise.resolve(reply.send(body)) as Promise<never>;
}

/** Aborts when the answer has been sent, or the client has gone. */
export function closingOf(reply: FastifyReply): AbortSignal {
  const closing = new AbortController();
  whenClosed(reply, () => closing.abort());
  return closing.signal;
}

/** Calls back once. An answer that is queued behind another is never told that its socket closed. */
function whenClosed(reply: FastifyReply, callback: () => void): void {
  const { socket } = reply.request.raw;
  if (reply.raw.destroyed || socket.destroyed) {
    callback();
    return;
  }
  let open = true;
  const close = (): void => {
    socket.off('close', close);
    if (open) callback();
    open = false;
  };
  reply.raw.once('close', close);
  socket.setMaxListeners(0).once('close', close);
}

/** The text of one JSON array, from pages of its items. */
export async function* jsonArray(
  pages: AsyncIterable<unknown[]> | Iterable<unknown[]>,
): AsyncGenerator<string> {
  let before = '[';
  for await (const page of pages) {
    if (page.length === 0) continue;
    yield before + JSON.stringify(page).slice(1, -1);
    before = ',';
  }
  yield before === '[' ? '[]' : ']';
}
