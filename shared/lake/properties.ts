/**
 * What controlfeed records in a table's properties. They are part of the metadata, which any tool's
 * checkpoint must carry, while `commitInfo` goes with its log entry and a file's tags with the file.
 */
import { z } from 'zod';
import { describeIssues, quote } from '../base/index.js';
import { hashSchema, type Position } from '../feed/index.js';
import type { DeltaLog } from './delta/log.js';
import { ownFile } from './layout.js';

export const APP_ID = 'controlfeed';
export const MAX_BUCKETS = 4096;
const FORMAT = 1;

export interface Properties {
  readonly frontier: Position;
  readonly buckets: number;
  /** The frontier that the table had when its history was last replaced. */
  readonly replaced: Position | undefined;
  /** The file of keys that are set aside, if there has ever been one. */
  readonly setAside: string | undefined;
}

const count = z
  .string()
  .regex(/^\d{1,15}$/)
  .transform(Number);

const storedSchema = z.object({
  'controlfeed.source': z.string(),
  'controlfeed.buckets': count.pipe(z.int().min(1).max(MAX_BUCKETS)),
  'controlfeed.epoch': count,
  'controlfeed.version': count,
  'controlfeed.hash': hashSchema,
  'controlfeed.replaced': z
    .string()
    .transform((text) => text.split(':'))
    .pipe(z.tuple([count, count, hashSchema]))
    .optional(),
  'controlfeed.deadLetters': z
    .string()
    .refine((path) => ownFile(path) !== undefined)
    .optional(),
});

/** Gives nothing if there is no table yet. Throws if the table there is not this source's. */
export function readProperties(log: DeltaLog, source: string): Properties | undefined {
  const { metaData } = log.state;
  if (metaData === undefined) return undefined;
  const format = metaData.configuration?.['controlfeed.format'];
  if (format === undefined) {
    throw log.unusable('controlfeed did not make it, or its properties were removed');
  }
  if (format !== String(FORMAT)) throw log.unusable('it needs a newer release of controlfeed');
  const { data, error } = storedSchema.safeParse(metaData.configuration);
  if (error !== undefined) throw log.unusable(describeIssues(error));
  const owner = data['controlfeed.source'];
  if (owner !== source) throw log.unusable(`it belongs to the source ${quote(owner)}`);

  const replaced = data['controlfeed.replaced'];
  return {
    frontier: {
      epoch: data['controlfeed.epoch'],
      version: data['controlfeed.version'],
      hash: data['controlfeed.hash'],
    },
    buckets: data['controlfeed.buckets'],
    replaced: replaced && { epoch: replaced[0], version: replaced[1], hash: replaced[2] },
    setAside: data['controlfeed.deadLetters'],
  };
}

export function writeProperties(
  source: string,
  { frontier, buckets, replaced, setAside }: Properties,
  retentionMs: number,
): Record<string, string | undefined> {
  // Stated in Delta's own terms too, so that another tool's vacuum keeps as much.
  const retention = `interval ${Math.ceil(retentionMs / 1000)} seconds`;
  return {
    'controlfeed.format': String(FORMAT),
    'controlfeed.source': source,
    'controlfeed.buckets': String(buckets),
    'controlfeed.epoch': String(frontier.epoch),
    'controlfeed.version': String(frontier.version),
    'controlfeed.hash': frontier.hash,
    ...(replaced && {
      'controlfeed.replaced': `${replaced.epoch}:${replaced.version}:${replaced.hash}`,
    }),
    ...(setAside !== undefined && { 'controlfeed.deadLetters': setAside }),
    'delta.deletedFileRetentionDuration': retention,
    'delta.logRetentionDuration': retention,
  };
}
