/** Where saved states are kept. Other processes may replace or remove any name at any moment. */
export interface Folder {
  /** For the log. */
  readonly path: string;
  /** Gives nothing if there is no such file. */
  open(name: string): Promise<OpenFile | undefined>;
  /** A file that takes the name once it is published. Closed before that, it is gone. */
  draft(name: string): Promise<Draft>;
  /** A file that has no name, so that it cannot outlive this process. */
  scratch(name: string): Promise<GrowingFile>;
  remove(name: string): Promise<void>;
}

/** It stays readable whatever becomes of its name. */
export interface OpenFile {
  /** A turn's share of bytes, and at least 4 KiB unless the file ends first. */
  read(offset: number): Promise<Uint8Array>;
  /** It never rejects. */
  close(): Promise<void>;
}

export interface GrowingFile extends OpenFile {
  append(bytes: Uint8Array): Promise<void>;
}

export interface Draft extends GrowingFile {
  /** Whoever opens the name gets the whole of this file or the whole of another, even after a crash. */
  publish(): Promise<void>;
}

export async function* chunksOf(file: OpenFile, start: number): AsyncGenerator<Uint8Array> {
  let next = file.read(start);
  try {
    for (let offset = start, chunk; (chunk = await next).length > 0;) {
      // The disk works while the caller does. A failure is met when its turn comes.
      next = file.read((offset += chunk.length));
      next.catch(() => undefined);
      yield chunk;
    }
  } finally {
    await Promise.allSettled([next]);
  }
}
