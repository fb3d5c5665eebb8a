import { maxHeaderSize, STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import type { ConnectionError, FastifyReply, FastifyRequest } from 'fastify';
import { hasZodFastifySchemaValidationErrors } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { ControlfeedError, ERROR_STATUS, messageOf, type ErrorCode } from '../base/index.js';

export const errorSchema = z.object({
  statusCode: z.int(),
  error: z.string(),
  message: z.string(),
  code: z.string().describe('Stable: match on this, and never on the message'),
});

/** The responses that every route can give, for its OpenAPI description. */
export const errorResponses = { '4xx': errorSchema, '5xx': errorSchema };

const MAX_FIELDS_NAMED = 5;

const FASTIFY_CODES: Readonly<Record<number, ErrorCode>> = {
  404: 'NOT_FOUND',
  413: 'TOO_LARGE',
  415: 'UNSUPPORTED_MEDIA_TYPE',
};

interface Failure {
  readonly code: ErrorCode;
  readonly message: string;
}

const NOT_HTTP: Failure = { code: 'INVALID_INPUT', message: 'the request is not valid HTTP' };
const UNREADABLE: Readonly<Record<string, Failure>> = {
  HPE_HEADER_OVERFLOW: {
    code: 'TOO_LARGE',
    message: `the headers are over ${maxHeaderSize} bytes`,
  },
  ERR_HTTP_REQUEST_TIMEOUT: { code: 'TIMEOUT', message: 'the request took too long to arrive' },
};

export function errorBody(thrown: unknown, request: FastifyRequest): z.infer<typeof errorSchema> {
  const body = bodyOf(classify(thrown, request));
  if (body.statusCode === 500) request.log.error({ error: thrown }, 'a request failed');
  return body;
}

function bodyOf({ code, message }: Failure): z.infer<typeof errorSchema> {
  const statusCode = ERROR_STATUS[code];
  return { statusCode, error: STATUS_CODES[statusCode] ?? 'Error', message, code };
}

export function sendError(thrown: unknown, request: FastifyRequest, reply: FastifyReply): void {
  const body = errorBody(thrown, request);
  if (body.statusCode === 401) reply.header('www-authenticate', 'Bearer');
  if (body.statusCode === 429 || body.statusCode === 503) reply.header('retry-after', '1');
  void reply.code(body.statusCode).type('application/json').send(JSON.stringify(body));
}

/** Answers what Node could not read as a request, where there is only the socket to write to. */
export function refuseUnreadable(error: ConnectionError, socket: Socket): void {
  const body = bodyOf(UNREADABLE[error.code] ?? NOT_HTTP);
  const json = JSON.stringify(body);
  if (socket.writable) {
    socket.write(
      `HTTP/1.1 ${body.statusCode} ${body.error}\r\nconnection: close\r\n` +
        `content-type: application/json\r\ncontent-length: ${json.length}\r\n\r\n${json}`,
    );
  }
  socket.destroy();
}

function classify(error: unknown, request: FastifyRequest): Failure {
  if (error instanceof ControlfeedError) return error;

  if (hasZodFastifySchemaValidationErrors(error)) {
    const faults = error.validation.slice(0, MAX_FIELDS_NAMED).map(({ instancePath, message }) => {
      const field = instancePath.slice(1).replaceAll('/', '.') || error.validationContext;
      return `${field ?? 'request'}: ${message ?? 'is invalid'}`;
    });
    return { code: 'INVALID_INPUT', message: faults.join('; ') };
  }

  const status = error instanceof Error && 'statusCode' in error ? Number(error.statusCode) : 500;
  if (status >= 500) return { code: 'INTERNAL', message: 'the request failed; the log says why' };
  const code = FASTIFY_CODES[status] ?? 'INVALID_INPUT';
  if (code === 'TOO_LARGE') {
    return { code, message: `the body is over ${request.routeOptions.bodyLimit} bytes` };
  }
  if (code === 'UNSUPPORTED_MEDIA_TYPE') {
    return { code, message: 'send the body with Content-Type: application/json' };
  }
  return { code, message: messageOf(error) };
}
