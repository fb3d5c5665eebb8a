import { ControlfeedError } from '../../../shared/base/index.js';
import type { AuditAnswer, AuditQuestion } from '../../../shared/feed/index.js';
import { listingOf, type Reading, type Store } from '../store.js';

/** A running replica, wherever it is. Each answer states the position that it is from. */
export function replicaStore(
  id: string,
  ask: (question: AuditQuestion) => Promise<AuditAnswer>,
): Store {
  const refusal = (answer: AuditAnswer): ControlfeedError =>
    new ControlfeedError(
      'REPLICA_NOT_READY',
      `the replica cannot be read: ${'error' in answer ? answer.error : 'it answered another question'}`,
    );

  const read = async (keys: readonly string[]): Promise<Reading> => {
    const answer = await ask({ ask: 'rows', keys: [...keys] });
    if (!('rows' in answer)) throw refusal(answer);
    const rows = new Map(answer.rows.map((row) => [row.key, [row]]));
    return { position: answer.position, rows, pending: new Set() };
  };

  return {
    name: `replica:${id}`,
    frontier: async () => (await read([])).position,
    contents: {
      ownsData: false,
      read,
      async keysAfter(after, limit) {
        const answer = await ask({ ask: 'keys', after: after ?? '', limit });
        if (!('keys' in answer)) throw refusal(answer);
        return listingOf(answer.keys);
      },
    },
  };
}
