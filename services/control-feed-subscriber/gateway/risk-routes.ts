import { z } from 'zod';
import { ControlfeedError } from '../../../shared/base/index.js';
import type { SourceDefinition } from '../../../shared/feed/index.js';
import { closingOf, sendChunks, type App } from '../../../shared/runtime/http.js';
import type { Metrics } from '../../../shared/runtime/metrics.js';
import { BUILT_INS_SETTING, fields } from '../../../shared/sources/index.js';
import { controlSnapshot, controlSnapshotSchema } from './control-snapshot.js';
import { REJECTIONS, type GatewayReplicaStore } from './store.js';

/** Each holds a reference to every record. */
const MAX_LISTINGS = 8;

const tags = ['risk'];
const rejected = z.object({ decision: z.literal('REJECTED'), reason: z.enum(REJECTIONS) });

export function addAdmissionRoutes(app: App, store: GatewayReplicaStore, metrics: Metrics): void {
  const admissions = new Map<string, number>();
  for (const outcome of ['ACCEPTED', ...REJECTIONS]) {
    const read = (): number => admissions.get(outcome) ?? 0;
    metrics.declare('gateway_admissions_total', 'Admission decisions', { outcome }, read);
  }

  app.post(
    '/risk/admit',
    {
      config: { role: 'read' },
      schema: {
        tags,
        summary: 'Whether an account may trade a security, from memory',
        body: z.object({
          accountId: z.int(),
          ticker: z.string().overwrite(fields.normaliseTicker),
        }),
        response: {
          200: z.object({ decision: z.literal('ACCEPTED') }),
          422: rejected,
          503: rejected,
        },
      },
    },
    ({ body }, reply) => {
      const admission = store.admit(body.accountId, body.ticker);
      const outcome = 'reason' in admission ? admission.reason : admission.decision;
      admissions.set(outcome, (admissions.get(outcome) ?? 0) + 1);
      if (outcome !== 'ACCEPTED') reply.code(outcome === 'CONTROL_STATE_STALE' ? 503 : 422);
      return admission;
    },
  );

  let listings = 0;
  app.get(
    '/risk/control/snapshot',
    {
      config: { role: 'read', tokenHeader: 'x-risk-control-token' },
      schema: {
        tags,
        summary:
          'Every account and security with its flags, in no order. A list that is not ready is empty',
        response: { 200: controlSnapshotSchema },
      },
    },
    (_, reply) => {
      if (listings >= MAX_LISTINGS) {
        const message = `${MAX_LISTINGS} of these are being sent already; try again shortly`;
        throw new ControlfeedError('TOO_MANY_REQUESTS', message);
      }
      const closing = closingOf(reply);
      listings += Number(!closing.aborted);
      closing.addEventListener('abort', () => (listings -= 1));
      return sendChunks(reply, 'application/json', controlSnapshot(store));
    },
  );
}

/** A bare 404 would look like a wrong path, or a wrong port. */
export function explainAbsentRoutes(app: App, turnedOff: readonly SourceDefinition[]): void {
  const names = turnedOff.map(({ name }) => name).join(', ');
  const message = `this gateway has no such route, and admits no orders, since ${BUILT_INS_SETTING} has turned off ${names}`;
  app.all('/risk/*', { config: { role: 'anyone' }, schema: { hide: true } }, () => {
    throw new ControlfeedError('NOT_FOUND', message);
  });
}
