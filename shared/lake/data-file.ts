import { parquetMetadata, parquetRead, parquetSchema, type DecodedArray } from 'hyparquet';
import { ByteWriter, ParquetWriter } from 'hyparquet-writer';
import { accept, messageOf, quote, refuse, type JsonObject, type Parsed } from '../base/index.js';
import { compareKeys, type FieldType } from '../feed/index.js';
import { cellOf, KEY_COLUMN, VERSION_COLUMN, type Cell, type Columns } from './columns.js';
import { inMemory, type SchemaElement } from './parquet.js';

export const SORTED_BY = 'controlfeed.sortedBy';
/** Fixed, like everything else that shapes a file's bytes. */
const ROW_GROUP_ROWS = 50_000;
/** Bounds are cut to about this, since every reader of the log must load them. A key is never cut. */
const MAX_BOUND_CHARACTERS = 256;
const HIGHEST = '\u{10FFFF}';

const TEXT = {
  type: 'BYTE_ARRAY',
  converted_type: 'UTF8',
  logical_type: { type: 'STRING' },
} as const;
const PARQUET_TYPES: Readonly<Record<FieldType, Omit<SchemaElement, 'name'>>> = {
  string: TEXT,
  integer: { type: 'INT64' },
  number: { type: 'DOUBLE' },
  boolean: { type: 'BOOLEAN' },
  json: TEXT,
};

export interface LakeRow {
  readonly key: string;
  readonly version: number;
  readonly record: JsonObject;
}

/** The bytes depend on the columns and the set of rows, and on nothing else. */
export function encodeDataFile(
  columns: Columns,
  unsorted: readonly LakeRow[],
): { bytes: Uint8Array; stats: string } {
  const rows = unsorted.toSorted((a, b) => compareKeys(a.key, b.key));
  const cellsOf = [
    rows.map(({ key }) => key),
    rows.map(({ version }) => version),
    ...columns.fields.map((field) => rows.map(({ record }) => cellOf(field, record))),
  ];
  const table = columns.all.map(({ field, type }, at) => ({
    name: field,
    type,
    cells: cellsOf[at] ?? [],
  }));

  const writer = new ByteWriter();
  const parquet = new ParquetWriter({
    writer,
    schema: [
      { name: 'root', num_children: table.length },
      ...table.map(({ name, type }) => ({
        name,
        repetition_type: 'OPTIONAL' as const,
        ...PARQUET_TYPES[type],
      })),
    ],
    kvMetadata: [{ key: SORTED_BY, value: KEY_COLUMN }],
    createdBy: 'controlfeed',
  });
  // A writer to memory never has to wait, so neither call gives a promise.
  void parquet.write({
    columnData: table.map(({ name, type, cells }) => ({
      name,
      data: type === 'integer' ? cells.map((cell) => (cell === null ? null : BigInt(cell))) : cells,
    })),
    rowGroupSize: ROW_GROUP_ROWS,
  });
  for (const group of parquet.row_groups) {
    group.sorting_columns = [{ column_idx: 0, descending: false, nulls_first: false }];
  }
  void parquet.finish();
  return { bytes: writer.getBytes(), stats: statsOf(rows.length, table) };
}

function statsOf(numRecords: number, table: readonly { name: string; cells: Cell[] }[]): string {
  const summaries = table.map(({ name, cells }) => ({ name, ...summarise(cells) }));
  const each = (what: 'least' | 'most' | 'nulls'): object =>
    Object.fromEntries(summaries.map((summary) => [summary.name, summary[what]]));
  return JSON.stringify({
    numRecords,
    minValues: each('least'),
    maxValues: each('most'),
    nullCount: each('nulls'),
  });
}

/** A column with a value always has bounds: without them, delta-rs filters out every row of the file. */
function summarise(cells: readonly Cell[]): { nulls: number; least?: Cell; most?: Cell } {
  const order = (a: Cell, b: Cell): number =>
    typeof a === 'string' && typeof b === 'string' ? compareKeys(a, b) : Number(a) - Number(b);
  const values = cells.filter((cell) => cell !== null);
  const nulls = cells.length - values.length;
  if (values.length === 0) return { nulls };
  const least = values.reduce((a, b) => (order(a, b) <= 0 ? a : b));
  const most = values.reduce((a, b) => (order(a, b) >= 0 ? a : b));
  return { nulls, least: shorten(least, ''), most: shorten(most, HIGHEST) };
}

/** Cuts text before a character that is below the highest, so that `tail` can put the result above it. */
function shorten(bound: Cell, tail: string): Cell {
  if (typeof bound !== 'string') return bound;
  const characters = Array.from(bound);
  const cut = characters.findIndex((one, at) => at >= MAX_BOUND_CHARACTERS && one !== HIGHEST);
  return cut === -1 ? bound : characters.slice(0, cut).join('') + tail;
}

/** What a file holds for a key. A value is as it was stored, which may be of any type. */
export interface StoredCells {
  readonly version: unknown;
  readonly cells: readonly unknown[];
}

/** A data file in memory, whoever wrote it. */
export class DataFile {
  private constructor(
    /** In the file's order. A null one is empty. */
    readonly keys: readonly string[],
    readonly isSorted: boolean,
    private readonly values: readonly (readonly unknown[])[],
  ) {}

  static async read(columns: Columns, bytes: Uint8Array): Promise<Parsed<DataFile>> {
    try {
      const source = inMemory(bytes);
      const metadata = parquetMetadata(source.file);
      const present = parquetSchema(metadata).children.map(({ element }) => element.name);
      const names = [KEY_COLUMN, VERSION_COLUMN, ...columns.fields.map(({ field }) => field)];
      const length = Number(metadata.num_rows);
      const values = names.map(() => new Array<unknown>(length).fill(null));
      const onChunk = (chunk: {
        columnName: string;
        columnData: DecodedArray;
        rowStart: number;
      }): void => {
        const column = values[names.indexOf(chunk.columnName)] ?? [];
        for (let at = 0; at < chunk.columnData.length; at++) {
          const value: unknown = chunk.columnData[at];
          column[chunk.rowStart + at] = typeof value === 'bigint' ? Number(value) : (value ?? null);
        }
      };
      await parquetRead({
        ...source,
        metadata,
        columns: names.filter((n) => present.includes(n)),
        onChunk,
      });

      const keys = (values.shift() ?? []).map((key) => (typeof key === 'string' ? key : ''));
      const isSorted = (metadata.key_value_metadata ?? []).some(
        ({ key, value }) => key === SORTED_BY && value === KEY_COLUMN,
      );
      const stray = isSorted
        ? keys.find((key, at) => compareKeys(keys[at - 1] ?? '', key) > 0)
        : undefined;
      if (stray !== undefined)
        return refuse(`it says that it is sorted, and ${quote(stray)} is out of order`);
      return accept(new DataFile(keys, isSorted, values));
    } catch (error) {
      return refuse(`it is not Parquet (${quote(messageOf(error))})`);
    }
  }

  /** The rows of these keys: by binary search if the file is sorted, and otherwise by a scan. */
  *find(wanted: ReadonlySet<string>): Generator<[key: string, row: StoredCells]> {
    if (!this.isSorted) {
      for (const [at, key] of this.keys.entries()) if (wanted.has(key)) yield [key, this.rowAt(at)];
      return;
    }
    for (const key of wanted) {
      for (let at = firstNotBelow(this.keys, key); this.keys[at] === key; at++) {
        yield [key, this.rowAt(at)];
      }
    }
  }

  private rowAt(at: number): StoredCells {
    const [version, ...cells] = this.values.map((column) => column[at]);
    return { version, cells };
  }
}

export function firstNotBelow(sorted: readonly string[], key: string): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (compareKeys(sorted[middle] ?? '', key) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}
