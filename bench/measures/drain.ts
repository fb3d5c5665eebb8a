import type { Plan } from '../plan.js';
import { inTurns, median, row, stock } from '../rig/figures.js';
import { arrivalRate, checkStream, commitStocks } from '../rig/load.js';
import type { Kind, Rig } from '../rig/rig.js';

const PEER_WRITE_ROWS = 1000;

export async function drain(rig: Rig, { rounds, drainRows, peerRows }: Plan) {
  const ours = (kind: Kind) => () =>
    rig.scope(async () => {
      const publisher = await rig.publisher(kind);
      await commitStocks(publisher, 0, drainRows);
      const rate = await arrivalRate(rig, publisher.stream.name, 0, drainRows);
      await checkStream(rig, publisher.stream.name, drainRows);
      return rate;
    });
  const peer = (name: string) => () =>
    rig.scope(async () => {
      const { worker, stream } = await rig.peer(name);
      for (let at = 0; at < peerRows; at += PEER_WRITE_ROWS) {
        await worker.call(
          'write',
          Array.from({ length: PEER_WRITE_ROWS }, (_, n) => stock(at + n)),
        );
      }
      await worker.call('start');
      const rate = await arrivalRate(rig, stream.name, 0, peerRows);
      await checkStream(rig, stream.name, peerRows);
      return rate;
    });

  const rates = await inTurns(rounds, {
    postgres: ours('postgres'),
    mariadb: ours('mariadb'),
    outbox: peer('pg-transactional-outbox'),
    emmett: peer('emmett'),
  });
  const [postgres, outbox, emmett] = [
    median(rates.postgres),
    median(rates.outbox),
    median(rates.emmett),
  ];
  return [
    row(
      'drain on PostgreSQL, beside the faster peer',
      'rows/s',
      postgres,
      Math.max(outbox, emmett),
      '>= 12',
    ),
    row('drain on PostgreSQL, beside pg-transactional-outbox', 'rows/s', postgres, outbox, null),
    row('drain on PostgreSQL, beside Emmett', 'rows/s', postgres, emmett, null),
    row('drain on MariaDB, beside PostgreSQL', 'rows/s', median(rates.mariadb), postgres, '>= 0.5'),
  ];
}
