import { quote } from '../../../shared/base/index.js';
import type { Finding, ReadableSourceStatus } from '../../../shared/evidence/index.js';
import { ago, counted } from '../words.js';
import { secondsBetween, type Symptom } from './problem.js';

/** Many times the usual minute between runs. */
const RECONCILER_PATIENCE_SECONDS = 900;
const MEND_REFUSAL = "The replica's log says why. Correct the record, or that replica's code.";

export function* reconciliationSymptoms(status: ReadableSourceStatus): Generator<Symptom> {
  const { source, time, findings, verified } = status;
  const reconcile = `controlfeed reconcile --source ${source}`;

  const halted = findings.first.find((finding) => finding.status === 'halted');
  if (halted !== undefined) {
    yield {
      cause: 'repair-halted',
      what: `${counted(findings.halted, 'halted repair')}: ${describe(halted)}`,
      why: `${halted.detail}, after ${counted(halted.attempts, 'attempt')}${unrepaired(halted)}`,
      mend: isRefusal(halted)
        ? `${MEND_REFUSAL} Then let it be tried again.`
        : 'Stop whatever keeps undoing the repair, and then let it be tried again.',
      command: `controlfeed resume ${halted.id}`,
    };
  }

  const open = findings.first.find((finding) => finding.status === 'open');
  if (open !== undefined) {
    const isEdit = open.store === 'table' && open.class !== 'dead-lettered';
    const adopt = `controlfeed adopt ${open.id}`;
    yield {
      cause: 'drift',
      what: `${counted(findings.open, 'open finding')}: ${describe(open)}`,
      why: open.detail + unrepaired(open),
      ...(open.store === 'table'
        ? {
            mend: `${isEdit ? `To undo a hand edit, run ${reconcile} --repair-tables. ` : ''}To make the business row the truth, look at it as it is now by adding --dry-run to:`,
            command: adopt,
          }
        : {
            mend: isRefusal(open)
              ? MEND_REFUSAL
              : 'It clears at the first run after the store has caught up.',
            command: reconcile,
          }),
    };
  }

  const [span] = verified.uncovered;
  if (span !== undefined) {
    yield {
      cause: 'span-uncovered',
      what: `The last reconciler run could not verify ${verified.uncovered.map(({ store }) => store).join(', ')}`,
      why: span.reason,
      mend: 'Mend that, and run it again.',
      command: reconcile,
    };
  } else if (verified.succeededAt === undefined) {
    yield {
      cause: 'never-reconciled',
      what: 'The reconciler has not run yet',
      why: 'until it does, drift would go unseen',
      mend: 'Run it on a schedule.',
      command: 'controlfeed reconcile --every 60s',
      target: { act: 'restart', service: 'reconciler' },
    };
  } else if (secondsBetween(verified.succeededAt, time) > RECONCILER_PATIENCE_SECONDS) {
    yield {
      cause: 'reconciler-stopped',
      what: 'The reconciler has stopped',
      why: `it last succeeded ${ago(verified.succeededAt, time)}`,
      mend: 'Look at its schedule and its last job. A run by hand shows what fails.',
      command: reconcile,
    };
  }
}

/** A re-emit brings the same record, so it cannot mend this. */
function isRefusal({ store, class: kind }: Finding): boolean {
  return store.startsWith('replica:') && kind === 'dead-lettered';
}

function unrepaired({ refusal }: Finding): string {
  return refusal === undefined ? '' : `. It was not repaired: ${refusal}`;
}

function describe({ store, class: kind, key }: Finding): string {
  return `${kind}${key === '' ? '' : ` ${quote(key)}`} in ${store}`;
}
