import type { ReadableSourceStatus } from '../../../shared/evidence/index.js';
import { counted } from '../words.js';
import type { Symptom } from './problem.js';

export function lakeSymptom({ lake, head }: ReadableSourceStatus): Symptom | undefined {
  if (lake === undefined) return undefined;
  const restart = {
    command: 'controlfeed serve lake-writer',
    target: { act: 'restart', service: 'lake-writer' },
  } as const;
  if (lake.fault !== undefined) {
    return {
      cause: 'lake-failing',
      what: 'The lake writer cannot commit',
      why: lake.fault.message,
      mend: 'Mend the storage, and it tries again by itself. After correcting LAKE_URL or its credentials, restart it.',
      ...restart,
    };
  }
  if (lake.writers === 0) {
    const isBehind = lake.version < head.version;
    return {
      cause: isBehind ? 'lake-stopped' : 'lake-unattended',
      what: 'No lake writer is running',
      why: `the lake is at version ${lake.version} of ${head.version}`,
      mend: 'Start one. If the lake has been retired, run the reconciler with LAKE_URL=none.',
      ...restart,
    };
  }
  if (lake.deadLetters === 0) return undefined;
  return {
    cause: 'lake-dead-letter',
    what: `The lake cannot hold ${counted(lake.deadLetters, 'record')}`,
    why: "the table's _dead_letters folder has each, with its reason",
    mend: "Write the keys again, or restart the writer with the source's newest schema.",
    ...restart,
  };
}
