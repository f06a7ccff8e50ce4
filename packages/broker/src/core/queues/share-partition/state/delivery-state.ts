import TinyQueue from 'tinyqueue';
import type { Limits } from '../limits.ts';
import { byOffset, type Death, type Entry, type Lock, type Page } from './entry.ts';
import { encodePageBlob } from './entry-codec.ts';
import { KeyLines } from './key-lines.ts';
import { Locks } from './locks.ts';

/** Where bytes that need not be in memory are kept. A change is stored together with the state's next change. */
export interface BlobStore {
  /** Returns the blob's offset in the state partition, which is never 0. */
  putBlob(value: Buffer): number;
  removeBlob(stateOffset: number): void;
}

/** What has changed since the state was last stored. An item may be listed twice. */
export interface Changes {
  readonly offsets: number[];
  readonly pageOffsets: number[];
}

/**
 * Which records of one partition a queue has yet to settle, and what each is waiting for. It does no I/O.
 *
 * The records from `scanOffset` on are unread. One below it is settled unless it has an entry, in memory or in a page.
 * An entry in memory is ready, delayed, in its key's line, locked or dying. Between `takeReady` and `lock` it is none
 * of these, and is stored as ready.
 */
export class DeliveryState {
  scanOffset: number;
  /** The place of the next entry that joins a line. */
  nextPlace = 1;
  readonly limits: Limits;
  changes: Changes = { offsets: [], pageOffsets: [] };
  readonly entries = new Map<number, Entry>();
  /** By state offset. */
  readonly pages = new Map<number, Page>();
  readonly locks = new Locks();
  /** The entries that wait to be written to the dead-letter topic. */
  readonly dying = new Set<Entry>();
  readonly #blobs: BlobStore;
  readonly #lines: KeyLines;
  readonly #ready = new TinyQueue<Entry>([], byOffset);
  #delayed = new TinyQueue<Entry>([], byDueTime);
  #delayedPages = new TinyQueue<Page>([], byFirstDueTime);
  /** The pages of delayed entries that have some below `#logStartOffset`. */
  readonly #stalePages: Page[] = [];
  #logStartOffset = 0;

  constructor(scanOffset: number, limits: Limits, blobs: BlobStore) {
    this.scanOffset = scanOffset;
    this.limits = limits;
    this.#blobs = blobs;
    this.#lines = new KeyLines({
      limits,
      park: (entries) => this.#park(entries),
      onHead: (entry) => {
        entry.place = 0;
        this.schedule(entry);
      },
    });
  }

  get readyCount(): number {
    return this.#ready.length;
  }

  /** Whether so many records wait for their keys, or for the dead-letter topic, that no more may be read. */
  get isClogged(): boolean {
    return this.#lines.itemCount >= this.limits.lineItems || this.dying.size >= this.limits.readyEntries;
  }

  /** The wall time at which the next delayed record is due. */
  get nextDueMs(): number {
    return Math.min(
      this.#delayed.peek()?.dueMs ?? Number.POSITIVE_INFINITY,
      this.#delayedPages.peek()?.firstDueMs ?? Number.POSITIVE_INFINITY,
    );
  }

  /** Makes room for this many calls of `holdKey`. */
  expectKeys(count: number): void {
    this.#lines.held.reserve(count);
  }

  /** Notes the key of a parked head, before `restore`. */
  holdKey(keyHash: number): void {
    if (keyHash !== 0) this.#lines.hold(keyHash);
  }

  /** Takes over a stored state. The caller must start the locks. */
  restore(entries: Iterable<Entry>, pages: Iterable<Page>): void {
    const inLine: Entry[] = [];
    for (const entry of entries) {
      this.entries.set(entry.offset, entry);
      if (entry.place > 0) inLine.push(entry);
      else {
        this.holdKey(entry.keyHash);
        this.#placeHead(entry);
      }
    }
    const linePages: Page[] = [];
    for (const page of pages) {
      this.pages.set(page.stateOffset, page);
      if (page.keyHash === 0) this.#delayedPages.push(page);
      else linePages.push(page);
    }
    this.#lines.restore(inLine, linePages);
  }

  /** Adds a record. If its key has a head, the record joins the end of the key's line. */
  admit(entry: Entry): void {
    this.entries.set(entry.offset, entry);
    this.changes.offsets.push(entry.offset);
    entry.place = 0;
    if (entry.keyHash === 0 || this.#lines.hold(entry.keyHash)) this.#placeHead(entry);
    else if (entry.lock || entry.death) {
      // A record that is out already, or that will never go out, has nothing to wait for.
      entry.keyHash = 0;
      this.#placeHead(entry);
    } else {
      entry.place = this.nextPlace++;
      this.#lines.append(entry);
    }
  }

  /** Unlocks the entry, which then goes out again at its `dueMs`. */
  schedule(entry: Entry): void {
    this.locks.detach(entry);
    this.changes.offsets.push(entry.offset);
    this.#enqueue(entry);
  }

  /** Makes delayed records ready once they are due, up to `maxReady` ready ones. */
  promote(nowMs: number, maxReady: number): void {
    while (this.#ready.length < maxReady && (this.#delayed.peek()?.dueMs ?? Number.NaN) <= nowMs)
      this.#ready.push(this.#delayed.pop() as Entry);
  }

  /**
   * Settles the entries whose records were deleted from the start of the log, so that they are not counted and hold no
   * key. One that is parked, locked or in a line is settled by a later call, once it could go out.
   */
  dropBelow(logStartOffset: number): void {
    if (logStartOffset > this.#logStartOffset) {
      this.#logStartOffset = logStartOffset;
      const entries = this.#delayed.data;
      const pages = this.#delayedPages.data;
      this.#delayed = new TinyQueue<Entry>([], byDueTime);
      this.#delayedPages = new TinyQueue<Page>([], byFirstDueTime);
      for (const page of pages) this.#enqueuePage(page);
      for (const entry of entries) this.#enqueue(entry);
    }
    while (this.#ready.length > 0 && this.#isDeleted(this.#ready.peek() as Entry))
      this.remove(this.#ready.pop() as Entry);
  }

  /** The ready entry with the lowest offset. */
  peekReady(): Entry | undefined {
    return this.#ready.peek();
  }

  /** The caller must pass the entry to `lock`, `remove` or `putBack`. */
  takeReady(): Entry | undefined {
    return this.#ready.pop();
  }

  putBack(entry: Entry): void {
    this.#ready.push(entry);
  }

  lock(entry: Entry, lock: Lock): void {
    this.locks.attach(entry, lock);
    this.changes.offsets.push(entry.offset);
  }

  condemn(entry: Entry, death: Death): void {
    this.locks.detach(entry);
    entry.death = death;
    this.dying.add(entry);
    this.changes.offsets.push(entry.offset);
  }

  /** Settles an entry that is taken, locked or dying. */
  remove(entry: Entry): void {
    this.locks.detach(entry);
    if (entry.death) this.dying.delete(entry);
    this.entries.delete(entry.offset);
    this.changes.offsets.push(entry.offset);
    if (entry.copyOffset > 0) this.#blobs.removeBlob(entry.copyOffset);
    if (entry.keyHash !== 0) this.#lines.advance(entry.keyHash);
  }

  /** A page whose entries are needed now. The caller must read it, and pass it to `unpark`. */
  takeWantedPage(nowMs: number): Page | undefined {
    const isDue = (this.#delayedPages.peek()?.firstDueMs ?? Number.NaN) <= nowMs;
    return (
      this.#lines.wantedPages.shift() ??
      this.#stalePages.pop() ??
      (isDue ? this.#delayedPages.pop() : undefined)
    );
  }

  unpark(page: Page, entries: Entry[]): void {
    this.pages.delete(page.stateOffset);
    this.changes.pageOffsets.push(page.stateOffset);
    this.#blobs.removeBlob(page.stateOffset);
    for (const entry of entries) {
      this.entries.set(entry.offset, entry);
      this.changes.offsets.push(entry.offset);
    }
    if (page.keyHash !== 0) this.#lines.unpark(page, entries);
    else for (const entry of entries) this.#enqueue(entry);
  }

  #placeHead(entry: Entry): void {
    const { lock } = entry;
    if (entry.death) this.dying.add(entry);
    else if (!lock) this.#enqueue(entry);
    else {
      entry.lock = undefined;
      this.locks.attach(entry, lock);
    }
  }

  #isDeleted({ offset, copyOffset }: Entry): boolean {
    return offset < this.#logStartOffset && copyOffset === 0;
  }

  #enqueuePage(page: Page): void {
    (page.minOffset < this.#logStartOffset ? this.#stalePages : this.#delayedPages).push(page);
  }

  #enqueue(entry: Entry): void {
    if (entry.dueMs === 0 || this.#isDeleted(entry)) this.#ready.push(entry);
    else this.#delayed.push(entry);
    if (this.#delayed.length > this.limits.delayedEntries) this.#parkLatest();
  }

  /**
   * Parks the later half of the delayed entries, in pages of neighbouring due times. A page comes back when its first
   * entry is due, and the rest of it may be parked again among closer neighbours.
   */
  #parkLatest(): void {
    const sorted = this.#delayed.data.sort(byDueTime);
    const latest = sorted.splice(sorted.length >> 1);
    this.#delayed = new TinyQueue(sorted, byDueTime);
    for (let at = 0; at < latest.length; at += this.limits.pageEntries)
      this.#delayedPages.push(this.#park(latest.slice(at, at + this.limits.pageEntries)));
  }

  #park(entries: Entry[]): Page {
    const { keyHash, place } = entries[0] as Entry;
    let minOffset = Number.MAX_SAFE_INTEGER;
    let firstDueMs = Number.MAX_SAFE_INTEGER;
    let lastDueMs = 0;
    for (const { offset, dueMs, copyOffset } of entries) {
      this.entries.delete(offset);
      this.changes.offsets.push(offset);
      if (copyOffset === 0) minOffset = Math.min(minOffset, offset);
      firstDueMs = Math.min(firstDueMs, dueMs);
      lastDueMs = Math.max(lastDueMs, dueMs);
    }
    const stateOffset = this.#blobs.putBlob(encodePageBlob(entries));
    const count = entries.length;
    const page = { stateOffset, count, minOffset, firstDueMs, lastDueMs, keyHash: place && keyHash, place };
    this.pages.set(stateOffset, page);
    this.changes.pageOffsets.push(stateOffset);
    return page;
  }
}

function byFirstDueTime(a: Page, b: Page): number {
  return a.firstDueMs - b.firstDueMs;
}

function byDueTime(a: Entry, b: Entry): number {
  return a.dueMs - b.dueMs || a.offset - b.offset;
}
