import { invariant } from '../../../../shared/base/index.js';
import { wordsOf, type UsualRow } from '../../../../shared/feed/index.js';
import { hashOfBytes, KeyIndex } from './key-index.js';
import {
  ALIGNMENT,
  copyRow,
  hasKeyAt,
  jsonAt,
  keyAt,
  roomFor,
  roomForCopy,
  sizeAt,
  versionAt,
  writeRow,
  type Bytes,
  type Row,
} from './row.js';

const SEGMENT_BYTES = 1024 * 1024;
const MAX_ADDRESS = 2 ** 32 - 1;
/** Past this share of what is live, replaced rows are cleared away. The worst segment is then a fifth dead. */
const MAX_WASTE = 0.25;
/** So each byte that dies clears more than one, and no change pays for more than a few others. */
const SWEPT_PER_DEAD_BYTE = 8;

interface Segment extends Bytes {
  used: number;
  dead: number;
}

/**
 * Rows as bytes, off the heap, where the collector has nothing to trace. They are only ever appended, so a walk
 * that holds the segments sees one moment however long it takes.
 */
export class PackedRows {
  private readonly index = new KeyIndex((key, address) =>
    hasKeyAt(this.bytesAt(address), this.offsetOf(address), key),
  );
  private readonly segments: (Segment | undefined)[] = [];
  private readonly rowsPerSegment: number;
  private newest = -1;
  /** The segment whose live rows are being moved out. */
  private sweep: { readonly id: number; at: number } | undefined;
  private count = 0;
  private liveBytes = 0;
  private deadBytes = 0;

  constructor(private readonly segmentBytes = SEGMENT_BYTES) {
    this.rowsPerSegment = segmentBytes / ALIGNMENT;
  }

  get size(): number {
    return this.count;
  }

  get heldBytes(): number {
    return this.segments.filter((segment) => segment !== undefined).length * this.segmentBytes;
  }

  has(key: string): boolean {
    return this.index.get(key) !== undefined;
  }

  get(key: string): Row | undefined {
    const address = this.index.get(key);
    if (address === undefined) return undefined;
    const [bytes, at] = [this.bytesAt(address), this.offsetOf(address)];
    return { key, version: versionAt(bytes, at), json: jsonAt(bytes, at) };
  }

  /** Says whether the row fitted. If not, nothing has changed. */
  set(row: Row): boolean {
    const room = roomFor(row);
    if (room > this.segmentBytes) return false;
    const segment = this.withRoomFor(room);
    writeRow(segment.bytes, segment.used, row);
    const was = this.index.set(row.key, this.take(segment));
    if (was === undefined) this.count += 1;
    else this.clean(this.bury(was));
    return true;
  }

  /** The same, and quicker, for a snapshot's row whose key it does not have. */
  copy(row: UsualRow): boolean {
    const room = roomForCopy(row);
    if (room > this.segmentBytes) return false;
    const segment = this.withRoomFor(room);
    copyRow(segment, segment.used, row);
    this.index.add(hashOfBytes(row.bytes, row.keyStart, row.keyEnd), this.take(segment));
    this.count += 1;
    return true;
  }

  delete(key: string): void {
    const was = this.index.delete(key);
    if (was === undefined) return;
    this.count -= 1;
    this.clean(this.bury(was));
  }

  /** As they are at the call. */
  keys(): Iterable<string> {
    return this.walk(keyAt);
  }

  rows(): Iterable<Row> {
    return this.walk((bytes, at) => ({
      key: keyAt(bytes, at),
      version: versionAt(bytes, at),
      json: jsonAt(bytes, at),
    }));
  }

  private walk<T>(read: (bytes: Buffer, at: number) => T): Iterable<T> {
    if (this.count === 0) return [];
    const [segments, addresses, { rowsPerSegment }] = [
      [...this.segments],
      this.index.addresses(),
      this,
    ];
    return (function* () {
      for (const address of addresses) {
        const { bytes } = existing(segments[Math.floor(address / rowsPerSegment)]);
        yield read(bytes, (address % rowsPerSegment) * ALIGNMENT);
      }
    })();
  }

  private segmentAt(address: number): Segment {
    return existing(this.segments[Math.floor(address / this.rowsPerSegment)]);
  }

  private bytesAt(address: number): Buffer {
    return this.segmentAt(address).bytes;
  }

  private offsetOf(address: number): number {
    return (address % this.rowsPerSegment) * ALIGNMENT;
  }

  private withRoomFor(bytes: number): Segment {
    const newest = this.segments[this.newest];
    if (newest !== undefined && newest.used + bytes <= this.segmentBytes) return newest;
    const free = this.segments.indexOf(undefined);
    this.newest = free === -1 ? this.segments.length : free;
    invariant(
      this.newest < MAX_ADDRESS / this.rowsPerSegment,
      'a replica has at most 32 GiB of records',
    );
    const room = Buffer.allocUnsafeSlow(this.segmentBytes);
    return (this.segments[this.newest] = {
      bytes: room,
      words: wordsOf(room),
      used: 0,
      dead: 0,
    });
  }

  /** Counts in the row that has just been written at the newest segment's end, and gives its address. */
  private take(segment: Segment): number {
    const address = this.newest * this.rowsPerSegment + segment.used / ALIGNMENT;
    const size = sizeAt(segment.bytes, segment.used);
    segment.used += size;
    this.liveBytes += size;
    return address;
  }

  /** Gives the row's size. */
  private bury(address: number): number {
    const segment = this.segmentAt(address);
    const size = sizeAt(segment.bytes, this.offsetOf(address));
    segment.dead += size;
    this.deadBytes += size;
    this.liveBytes -= size;
    return size;
  }

  private clean(diedBytes: number): void {
    for (let budget = SWEPT_PER_DEAD_BYTE * diedBytes; budget > 0;) {
      const sweep = (this.sweep ??= this.nextSweep());
      if (sweep === undefined) return;
      const segment = existing(this.segments[sweep.id]);
      if (sweep.at < segment.used) {
        const size = this.moveIfLive(sweep.id * this.rowsPerSegment + sweep.at / ALIGNMENT);
        sweep.at += size;
        budget -= size;
      } else {
        this.deadBytes -= segment.dead;
        this.segments[sweep.id] = this.sweep = undefined;
      }
    }
  }

  private nextSweep(): { id: number; at: number } | undefined {
    if (this.deadBytes <= MAX_WASTE * this.liveBytes + 2 * this.segmentBytes) return undefined;
    const wasteOf = (segment: Segment | undefined, id: number): number =>
      segment === undefined || id === this.newest ? -1 : segment.dead / segment.used;
    const wastes = this.segments.map(wasteOf);
    return { id: wastes.indexOf(Math.max(...wastes)), at: 0 };
  }

  /** Gives the row's size. */
  private moveIfLive(address: number): number {
    const [bytes, at] = [this.bytesAt(address), this.offsetOf(address)];
    const [key, size] = [keyAt(bytes, at), sizeAt(bytes, at)];
    if (this.index.get(key) !== address) return size;
    const segment = this.withRoomFor(size);
    bytes.copy(segment.bytes, segment.used, at, at + size);
    this.index.set(key, this.take(segment));
    return this.bury(address);
  }
}

function existing(segment: Segment | undefined): Segment {
  invariant(segment !== undefined, 'an address is in a segment');
  return segment;
}
