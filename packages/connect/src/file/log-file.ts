import { type FileHandle, open } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import { createGunzip, type Gunzip } from 'node:zlib';
import { type Entry, entryFrom, ignoreMissing, isQuiet, isStillThere, RotationUnderWay } from './entry.ts';
import { compressionOf } from './names.ts';

const CHUNK_BYTES = 256 * 1024;
/** A gzip file that ends early counts as still being written, until it has been unchanged for this long. */
const GZIP_WAIT_MS = 2_000;

/** The file is damaged, or is compressed with something other than gzip. */
export class UnreadableFile extends Error {}

/** An open log file, plain or gzip. Offsets count uncompressed bytes, so they stay valid when a file is compressed. */
export class LogFile {
  readonly #handle: FileHandle;
  readonly #path: string;
  readonly #gzip: GzipReader | undefined;

  /** Opens the file that was listed. Throws `RotationUnderWay` if it has gone, or another file has taken its name. */
  static async open(entry: Entry): Promise<LogFile> {
    const compression = compressionOf(entry.path);
    if (compression && compression !== 'gz') throw new UnreadableFile('only gzip can be decompressed');
    const handle = await open(entry.path).catch(ignoreMissing);
    if (!handle) throw new RotationUnderWay();
    const file = new LogFile(handle, entry);
    try {
      if (!(await isStillThere(entry, await file.stat()))) throw new RotationUnderWay();
      return file;
    } catch (error) {
      await file.close();
      throw error;
    }
  }

  /** Opens a file for one question, and closes it. If the file is unreadable, the answer is that error. */
  static async inspect<T>(entry: Entry, ask: (file: LogFile) => Promise<T>): Promise<T | UnreadableFile> {
    try {
      const file = await LogFile.open(entry);
      return await ask(file).finally(() => file.close());
    } catch (error) {
      if (error instanceof UnreadableFile) return error;
      throw error;
    }
  }

  /** Like `inspect`, but the answer is undefined if the file is unreadable, or if permission is denied. */
  static async peek<T>(entry: Entry, ask: (file: LogFile) => Promise<T>): Promise<T | undefined> {
    const answer = await LogFile.inspect(entry, ask).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'EACCES') throw error;
      return undefined;
    });
    return answer instanceof UnreadableFile ? undefined : answer;
  }

  private constructor(handle: FileHandle, entry: Entry) {
    this.#handle = handle;
    this.#path = entry.path;
    this.#gzip = compressionOf(entry.path) ? new GzipReader(handle, entry) : undefined;
  }

  /** The entry's path is the one by which the file was opened. */
  async stat(): Promise<Entry> {
    return entryFrom(this.#path, await this.#handle.stat({ bigint: true }));
  }

  async length(): Promise<number> {
    return this.#gzip ? this.#gzip.length() : (await this.#handle.stat()).size;
  }

  readAt(offset: number, length: number): Promise<Buffer> {
    return this.#gzip ? this.#gzip.readAt(offset, length) : readAt(this.#handle, offset, length);
  }

  close(): Promise<void> {
    this.#gzip?.close();
    return this.#handle.close();
  }
}

async function readAt(handle: FileHandle, offset: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, offset);
  return buffer.subarray(0, bytesRead);
}

/**
 * Reads a gzip file by uncompressed offset. It keeps the file's first bytes and those of the last read, and any other
 * read that goes backwards decompresses from the start.
 */
class GzipReader {
  readonly #handle: FileHandle;
  readonly #entry: Entry;
  #stream: Gunzip | undefined;
  #chunks: AsyncIterator<Buffer> | undefined;
  #head: Buffer = Buffer.alloc(0);
  #window: Buffer = Buffer.alloc(0);
  #windowOffset = 0;
  #length: number | undefined;

  constructor(handle: FileHandle, entry: Entry) {
    this.#handle = handle;
    this.#entry = entry;
  }

  async length(): Promise<number> {
    if (this.#length === undefined) await this.readAt(Number.MAX_SAFE_INTEGER, 0);
    return this.#length as number;
  }

  async readAt(offset: number, length: number): Promise<Buffer> {
    const end = Math.min(offset + length, this.#length ?? Number.POSITIVE_INFINITY);
    if (end <= this.#head.length) return this.#head.subarray(offset, end);
    const chunks = this.#chunks && offset >= this.#windowOffset ? this.#chunks : this.#rewind();
    while (this.#windowOffset + this.#window.length < end) {
      const windowEnd = this.#windowOffset + this.#window.length;
      const { done, value } = await chunks.next().catch((error) => this.#fail(error));
      if (done) {
        this.#length = windowEnd;
        break;
      }
      if (windowEnd === this.#head.length && windowEnd < CHUNK_BYTES)
        this.#head = Buffer.concat([this.#head, value]);
      const keepFrom = Math.min(offset, windowEnd);
      this.#window = Buffer.concat([this.#window.subarray(keepFrom - this.#windowOffset), value]);
      this.#windowOffset = keepFrom;
    }
    return this.#window.subarray(offset - this.#windowOffset, end - this.#windowOffset);
  }

  close(): void {
    this.#stream?.destroy();
  }

  #rewind(): AsyncIterator<Buffer> {
    this.close();
    // The iterator reports the pipeline's errors.
    this.#stream = pipeline(this.#compressed(), createGunzip({ chunkSize: CHUNK_BYTES }), () => {});
    this.#chunks = this.#stream[Symbol.asyncIterator]();
    this.#window = Buffer.alloc(0);
    this.#windowOffset = 0;
    return this.#chunks;
  }

  async *#compressed(): AsyncGenerator<Buffer> {
    for (let offset = 0; ; ) {
      const bytes = await readAt(this.#handle, offset, CHUNK_BYTES);
      if (bytes.length === 0) return;
      offset += bytes.length;
      yield bytes;
    }
  }

  #fail(error: NodeJS.ErrnoException): never {
    this.#chunks = undefined;
    if (!error.code?.startsWith('Z_')) throw error;
    if (!isQuiet(this.#entry, GZIP_WAIT_MS)) throw new RotationUnderWay();
    throw new UnreadableFile(`it is damaged: ${error.message}`);
  }
}
