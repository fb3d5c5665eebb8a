/** The actions of the Delta protocol that make a table's state. Any other is ignored, as it must be. */
import { z } from 'zod';

/** A checkpoint gives a long as a bigint, and null for what a log entry leaves out. */
const long = z.union([z.number(), z.bigint().transform(Number)]);
const textMap = z.record(z.string(), z.string().nullish());

const addSchema = z.object({
  path: z.string(),
  partitionValues: textMap.nullish(),
  size: long,
  modificationTime: long,
  dataChange: z.boolean(),
  stats: z.string().nullish(),
  tags: textMap.nullish(),
});
export type Add = z.infer<typeof addSchema>;

const removeSchema = z.object({
  path: z.string(),
  deletionTimestamp: long.nullish(),
  dataChange: z.boolean(),
  size: long.nullish(),
});
export type Remove = z.infer<typeof removeSchema>;

const metaDataSchema = z.object({
  id: z.string(),
  name: z.string().nullish(),
  description: z.string().nullish(),
  format: z.object({ provider: z.string(), options: textMap.nullish() }),
  schemaString: z.string(),
  partitionColumns: z.array(z.string()).nullish(),
  createdTime: long.nullish(),
  configuration: textMap.nullish(),
});
export type MetaData = z.infer<typeof metaDataSchema>;

const protocolSchema = z.object({ minReaderVersion: z.int(), minWriterVersion: z.int() });
export type Protocol = z.infer<typeof protocolSchema>;

const txnSchema = z.object({ appId: z.string(), version: long, lastUpdated: long.nullish() });
export type Txn = z.infer<typeof txnSchema>;

export const actionSchema = z.object({
  protocol: protocolSchema.nullish(),
  metaData: metaDataSchema.nullish(),
  txn: txnSchema.nullish(),
  add: addSchema.nullish(),
  remove: removeSchema.nullish(),
});
export type Action = z.infer<typeof actionSchema>;

/** The oldest that has all that is used here, so that every Delta reader can open the table. */
export const PROTOCOL: Protocol = { minReaderVersion: 1, minWriterVersion: 2 };

/** An action's path is a URI. Gives nothing for one that leads out of the table. */
export function storagePath({ path }: { readonly path: string }): string | undefined {
  try {
    const decoded = decodeURIComponent(path);
    return /^(\/|[a-z][\w+.-]*:)|(^|\/)\.\.(\/|$)|\0/i.test(decoded) ? undefined : decoded;
  } catch (error) {
    if (!(error instanceof URIError)) throw error;
    return undefined;
  }
}
