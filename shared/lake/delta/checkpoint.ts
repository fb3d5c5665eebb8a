/** A classic checkpoint: one Parquet row for each action. */
import { parquetMetadata, parquetReadObjects, parquetSchema } from 'hyparquet';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { inMemory, type SchemaElement } from '../parquet.js';
import { actionSchema, type Action } from './actions.js';

type Kind = (name: string) => SchemaElement[];

const leaf =
  (element: Omit<SchemaElement, 'name'>): Kind =>
  (name) => [{ name, repetition_type: 'OPTIONAL', ...element }];
const group =
  (fields: Record<string, Kind>, element: Omit<SchemaElement, 'name'> = {}): Kind =>
  (name) => [
    { name, repetition_type: 'OPTIONAL', num_children: Object.keys(fields).length, ...element },
    ...Object.entries(fields).flatMap(([field, kind]) => kind(field)),
  ];

const text = leaf({ type: 'BYTE_ARRAY', converted_type: 'UTF8' });
const key = leaf({ type: 'BYTE_ARRAY', converted_type: 'UTF8', repetition_type: 'REQUIRED' });
const [int, long] = [leaf({ type: 'INT32' }), leaf({ type: 'INT64' })];
const flag = leaf({ type: 'BOOLEAN' });
const repeated = { repetition_type: 'REPEATED' } as const;
const map = group({ key_value: group({ key, value: text }, repeated) }, { converted_type: 'MAP' });
const list = group({ list: group({ element: text }, repeated) }, { converted_type: 'LIST' });

const COLUMNS = {
  protocol: group({ minReaderVersion: int, minWriterVersion: int }),
  metaData: group({
    id: text,
    name: text,
    description: text,
    format: group({ provider: text, options: map }),
    schemaString: text,
    partitionColumns: list,
    createdTime: long,
    configuration: map,
  }),
  txn: group({ appId: text, version: long, lastUpdated: long }),
  add: group({
    path: text,
    partitionValues: map,
    size: long,
    modificationTime: long,
    dataChange: flag,
    stats: text,
    tags: map,
  }),
  remove: group({ path: text, deletionTimestamp: long, dataChange: flag, size: long }),
} satisfies Record<keyof Action, Kind>;

const LONGS = [
  'createdTime',
  'version',
  'lastUpdated',
  'size',
  'modificationTime',
  'deletionTimestamp',
];

export function encodeCheckpoint(actions: readonly Action[]): Uint8Array {
  const columnData = actionSchema.keyof().options.map((name) => ({
    name,
    data: actions.map((action) => (action[name] ? withLongs(action[name]) : null)),
  }));
  const schema = group(COLUMNS, { repetition_type: undefined })('root');
  return new Uint8Array(parquetWriteBuffer({ schema, columnData, statistics: false }));
}

/** A row group at a time, so that the caller can let go of what it does not need. */
export async function* decodeCheckpoint(
  bytes: Uint8Array,
  withTombstones: boolean,
): AsyncGenerator<Action[]> {
  const source = inMemory(bytes);
  const metadata = parquetMetadata(source.file);
  const columns = parquetSchema(metadata)
    .children.map(({ element }) => element.name)
    .filter((name) => name in COLUMNS && (withTombstones || name !== 'remove'));
  let rowStart = 0;
  for (const { num_rows } of metadata.row_groups) {
    const rowEnd = rowStart + Number(num_rows);
    const rows = await parquetReadObjects({ ...source, metadata, columns, rowStart, rowEnd });
    yield rows.map((row) => actionSchema.parse(row));
    rowStart = rowEnd;
  }
}

function withLongs(fields: object): object {
  return Object.fromEntries(
    Object.entries(fields).map(([name, value]: [string, unknown]) => [
      name,
      LONGS.includes(name) && typeof value === 'number' ? BigInt(value) : value,
    ]),
  );
}
