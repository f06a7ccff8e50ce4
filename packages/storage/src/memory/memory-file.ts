import { GrowableBuffer } from '../growable-buffer.ts';

/** A write within one sector lands whole or not at all. */
const SECTOR_BYTES = 512;
/** Past this many, the oldest changes reach the disk without a sync, as with the kernel's write-back. */
const MAX_UNSYNCED_CHANGES = 4096;

/** A write, or with no `data`, a change of the file's size to `position`. */
interface Change {
  readonly position: number;
  readonly data?: Buffer;
}

/** Ends a sync, which covers only the changes from before it began. */
export type EndSync = (succeeded: boolean) => void;

class Content extends GrowableBuffer {
  read(position: number, length: number, into?: Buffer): Buffer {
    const bytes = this.bytes.subarray(position, position + length);
    return into ? into.subarray(0, bytes.copy(into)) : Buffer.from(bytes);
  }

  apply({ position, data }: Change): void {
    const sizeBytes = data ? Math.max(this.sizeBytes, position + data.length) : position;
    if (sizeBytes > this.sizeBytes) this.extend(sizeBytes - this.sizeBytes).fill(0);
    this.sizeBytes = sizeBytes;
    data?.copy(this.bytes, position);
  }
}

/** A simulated file. It holds its bytes twice: as the page cache shows them, and as the disk holds them. */
export class MemoryFile {
  #cached = new Content();
  readonly #durable = new Content();
  readonly #unsynced: Change[] = [];
  /** Counts the file's changes, so that a sync can cover just those from before it began. */
  #version = 0;

  get sizeBytes(): number {
    return this.#cached.sizeBytes;
  }

  read(position = 0, length = this.sizeBytes, into?: Buffer): Buffer {
    return this.#cached.read(position, length, into);
  }

  write(data: Buffer, position: number): void {
    if (data.length > 0) this.#change({ position, data: Buffer.from(data) });
  }

  resize(sizeBytes: number): void {
    this.#change({ position: sizeBytes });
  }

  prepareSync(): EndSync {
    const version = this.#version;
    return (succeeded) => this.#store(version, succeeded);
  }

  cutPower(random: () => number): void {
    if (this.#unsynced.length > 0)
      for (const change of this.#survivors(this.#unsynced.splice(0).flatMap(bySector), random))
        this.#durable.apply(change);
    this.#cached = new Content();
    this.#cached.apply({ position: 0, data: this.#durable.bytes });
  }

  #survivors(changes: Change[], random: () => number): Change[] {
    const chance = random();
    if (chance < 0.25) return [];
    if (chance >= 0.85) return changes;
    if (chance >= 0.55) return changes.filter(() => random() < 0.7);
    const kept = changes.slice(0, Math.floor(random() * changes.length));
    // A file's size may stop anywhere, even inside a sector.
    const { position, data } = changes[kept.length] as Change;
    const grows = data && position >= this.#durable.sizeBytes;
    return grows ? [...kept, { position, data: data.subarray(0, Math.floor(random() * data.length)) }] : kept;
  }

  #change(change: Change): void {
    this.#cached.apply(change);
    this.#unsynced.push(change);
    this.#version++;
    if (this.#unsynced.length > MAX_UNSYNCED_CHANGES)
      this.#store(this.#version - MAX_UNSYNCED_CHANGES / 2, true);
  }

  /** After a failed sync, as on Linux, the writes stay in the cache marked clean, and no later sync stores them. */
  #store(version: number, succeeded: boolean): void {
    const count = Math.max(0, this.#unsynced.length - (this.#version - version));
    for (const change of this.#unsynced.splice(0, count))
      if (succeeded || !change.data) this.#durable.apply(change);
  }
}

function bySector(change: Change): Change[] {
  const { position, data } = change;
  if (!data) return [change];
  const pieces: Change[] = [];
  for (let at = 0; at < data.length; ) {
    const end = at + SECTOR_BYTES - ((position + at) % SECTOR_BYTES);
    pieces.push({ position: position + at, data: data.subarray(at, end) });
    at = end;
  }
  return pieces;
}
