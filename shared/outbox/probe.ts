import { ControlfeedError, samePosition, type Position, type ProbeAnswer } from '../feed/index.js';
import { Rounds } from '../runtime/rounds.js';
import { lookUp, type Journal } from './journal.js';
import type { Sequencer } from './sequencer.js';

const MAX_WAITING_PROBES = 5000;
/** Shorter than a subscriber waits, so that it hears why. */
const CATCH_UP_TIMEOUT_MS = 3000;

export function firstStartUnfinished(): ControlfeedError {
  const message = 'the source is still journalling its table and its seed';
  return new ControlfeedError('SOURCE_NOT_READY', message);
}

/**
 * Answers with a head that covers everything committed before the probe arrived, and says whether the
 * position that came with it is in the journal. Probes that arrive together share one read.
 */
export class HeadProbe {
  private readonly rounds: Rounds<Position | undefined, ProbeAnswer>;

  constructor(journal: Journal, sequencer: Sequencer) {
    this.rounds = new Rounds('probes', MAX_WAITING_PROBES, async (positions) => {
      const { head, origin, firstStartFinished } = await sequencer.catchUp(CATCH_UP_TIMEOUT_MS);
      if (!firstStartFinished) throw firstStartUnfinished();
      const isBehind = (position: Position | undefined): position is Position =>
        position !== undefined && position.version < head.version;
      const isJournalled = await lookUp(journal, positions.filter(isBehind));

      return (position) => ({
        ...head,
        origin,
        known: position !== undefined && (samePosition(position, head) || isJournalled(position)),
      });
    });
  }

  answer(position?: Position): Promise<ProbeAnswer> {
    return this.rounds.ask(position);
  }
}
