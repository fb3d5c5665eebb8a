/** All that a running source needs to know of TraderX. It loads no driver, since replicas import it. */
import { z } from 'zod';
import { decodeUtf8, parseJson } from '../base/index.js';
import type { Predecessor } from '../feed/index.js';
import { locateTables } from './contested-tables.js';

const TAKEOVER_COMMAND = '`controlfeed migrate --from-traderx`';

const absent = z.never().optional();
const delta = z.object({ epoch: z.int(), version: z.int(), op: absent, key: absent, hash: absent });

export const traderx: Predecessor = {
  async findObstacle(lookup, definition) {
    const { inPlace, aside } = await locateTables(lookup, definition);
    if (inPlace[0] !== undefined) {
      return `the table ${inPlace[0].name} belongs to TraderX; stop its service, and run ${TAKEOVER_COMMAND}`;
    }
    // A takeover has begun once TraderX's tables are aside, and it ends with the source's first start.
    if (aside.length === 0 || (await lookup.isFirstStartFinished())) return undefined;
    return `the takeover of ${definition.name} is not finished; run ${TAKEOVER_COMMAND}`;
  },

  epochOf(message) {
    const text = decodeUtf8(message);
    const json = text.ok ? parseJson(text.value) : text;
    return json.ok ? delta.safeParse(json.value).data?.epoch : undefined;
  },
};
