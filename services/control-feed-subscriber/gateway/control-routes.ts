import type { FastifyRequest, onRequestHookHandler } from 'fastify';
import { z } from 'zod';
import { ControlfeedError, decodeUtf8 } from '../../../shared/base/index.js';
import type { App } from '../../../shared/runtime/http.js';
import { authorOf, type Author } from '../../../shared/runtime/trace.js';
import { fields, haltsSchema, lookUpSchema } from '../../../shared/sources/index.js';
import type { Controls } from './controls.js';
import type { Decision } from './decision.js';
import type { HaltList } from './halts.js';
import { lookUp } from './look-up.js';
import type { GatewayReplicaStore } from './store.js';

const MAX_OPERATOR_CHARACTERS = 128;
const MAX_REASON_CHARACTERS = 1000;

const tags = ['risk'];
const tokenHeader = 'x-risk-control-token';
const { accountId, tickerInput: ticker } = fields;
const [enabled, halted] = [z.boolean(), z.boolean()];

/** No halt is refused for its reason. */
const reason = z
  .string()
  .nullish()
  .transform((text) => {
    const kept = (text ?? '').trim().slice(0, MAX_REASON_CHARACTERS);
    return kept === '' ? undefined : kept.replaceAll('\0', '\ufffd').toWellFormed();
  })
  .describe(`Why. Its first ${MAX_REASON_CHARACTERS} characters are kept until it is lifted`);

const ifVersion = z
  .int()
  .nonnegative()
  .optional()
  .describe("A halt's `keyVersion`. 409 if the control has changed since");
const common = { reason, ifVersion };

const DECISIONS: Record<string, [summary: string, body: z.ZodType<Decision>]> = {
  account: ['Enable or disable an account', z.object({ accountId, enabled, ...common })],
  security: ["Set both of a security's flags", z.object({ ticker, enabled, halted, ...common })],
  halt: [
    'Halt a security or lift its halt, and leave it enabled or disabled as it is',
    z.object({ ticker, halted, ...common }),
  ],
  enable: [
    'Enable or disable a security, and leave its halt as it is',
    z.object({ ticker, enabled, ...common }),
  ],
};

export function addControlRoutes(app: App, controls: Controls, isMixedFleet: boolean): void {
  const config = { role: 'operator', tokenHeader } as const;
  const response = { 204: z.undefined().describe('Durable, and in force here') };
  // A 204 would tell the operator that trading had stopped, while TraderX's matcher went on.
  const onRequest: onRequestHookHandler = (_request, _reply, next) => {
    const message =
      "controls are refused while MIXED_FLEET is set, since TraderX's subscribers cannot see them; send it to TraderX's order matcher";
    next(isMixedFleet ? new ControlfeedError('MIXED_FLEET', message) : undefined);
  };

  for (const [name, [summary, body]] of Object.entries(DECISIONS)) {
    app.post(
      `/risk/control/${name}`,
      { config, onRequest, schema: { tags, summary, body, response } },
      async (request, reply) => {
        await controls.set(request.body, operatorOf(request));
        reply.code(204);
      },
    );
  }
}

export function addHaltListRoutes(app: App, halts: HaltList, store: GatewayReplicaStore): void {
  const config = { role: 'read', tokenHeader } as const;
  app.get(
    '/risk/control/halts',
    {
      config,
      schema: {
        tags,
        summary: 'Each halt and disable in force: what, since when, by whom and why',
        response: { 200: haltsSchema },
      },
    },
    () => halts.read(),
  );

  app.get(
    '/risk/control/look-up',
    {
      config,
      schema: {
        tags,
        summary: 'Whether a ticker or an account exists, and if not, which may have been meant',
        querystring: z.object({
          kind: z.enum(['security', 'account']),
          name: z.string().max(2 * fields.MAX_TICKER_CHARACTERS),
        }),
        response: { 200: lookUpSchema },
      },
    },
    ({ query: { kind, name } }) =>
      kind === 'account'
        ? lookUp(store.accounts, name.trim().replace(/^0+(?=\d)/, ''))
        : lookUp(store.securities, fields.normaliseTicker(name)),
  );
}

/** Anyone with the token can claim any name, so the token's own name is recorded with it. */
function operatorOf({ headers, actor }: FastifyRequest): Author {
  const header = headers['x-risk-operator'];
  if (typeof header !== 'string' || header === '') return authorOf({ headers, actor });
  // Node reads a header's bytes as Latin-1, and most clients send UTF-8.
  const utf8 = decodeUtf8(Buffer.from(header, 'latin1'));
  const operator = utf8.ok ? utf8.value : header;
  if (operator.length > MAX_OPERATOR_CHARACTERS) {
    const message = `X-Risk-Operator: must have at most ${MAX_OPERATOR_CHARACTERS} characters`;
    throw new ControlfeedError('INVALID_INPUT', message);
  }
  return authorOf({ headers, actor: actor === 'anonymous' ? operator : `${operator} (${actor})` });
}
