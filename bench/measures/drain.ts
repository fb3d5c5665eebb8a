import type { Plan } from '../plan.js';
import { inTurns, median, row, stock, type Target } from '../rig/figures.js';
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
  const peer = (name: string, count: number) => () =>
    rig.scope(async () => {
      const { worker, stream } = await rig.peer(name);
      for (let at = 0; at < count; at += PEER_WRITE_ROWS) {
        await worker.call(
          'write',
          Array.from({ length: PEER_WRITE_ROWS }, (_, n) => stock(at + n)),
        );
      }
      await worker.call('start', 'drain');
      const rate = await arrivalRate(rig, stream.name, 0, count);
      await checkStream(rig, stream.name, count);
      return rate;
    });

  const rates = await inTurns(rounds, {
    postgres: ours('postgres'),
    poller: peer('poller', drainRows),
    mariadb: ours('mariadb'),
    outbox: peer('pg-transactional-outbox', peerRows),
    emmett: peer('emmett', peerRows),
  });
  const beside = (whom: string, rival: number[], target: Target | null) =>
    row(
      `drain on PostgreSQL, beside ${whom}`,
      'rows/s',
      median(rates.postgres),
      median(rival),
      target,
    );
  return [
    beside('a pipelined poller with no journal', rates.poller, '>= 0.4'),
    beside('pg-transactional-outbox (unlike: it awaits each ack)', rates.outbox, null),
    beside('Emmett (unlike: it awaits each ack)', rates.emmett, null),
    row(
      'drain on MariaDB, beside PostgreSQL',
      'rows/s',
      median(rates.mariadb),
      median(rates.postgres),
      '>= 0.8',
    ),
  ];
}
