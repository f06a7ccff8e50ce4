import { getOrInsert } from '@highwater/runtime';
import type { Limits } from '../limits.ts';
import type { Entry, Page } from './entry.ts';
import { KeySet } from './key-set.ts';

/** The entries that wait behind a key's head, in the order of these three lists. */
interface Line {
  front: Entry[];
  readonly pages: Page[];
  tail: Entry[];
}

export interface LinesHost {
  readonly limits: Limits;
  park(entries: Entry[]): Page;
  /** The entry has become its key's head, and may go out. */
  onHead(entry: Entry): void;
}

/**
 * Keeps order by key. The first unsettled record of a key is its head, and only a head can go out. The others wait in
 * the key's line. The middle of a long line is parked, so a stuck key costs little memory.
 */
export class KeyLines {
  /** The pages that hold the next head of their key. */
  readonly wantedPages: Page[] = [];
  /** The keys that have a head, or that wait for the page with it. */
  readonly held = new KeySet();
  /** How many entries and pages the lines have in memory. */
  itemCount = 0;
  readonly #host: LinesHost;
  readonly #lines = new Map<number, Line>();

  constructor(host: LinesHost) {
    this.#host = host;
  }

  /** Returns whether the key was free. It is held from now on, until `advance` finds its line empty. */
  hold(keyHash: number): boolean {
    return this.held.add(keyHash);
  }

  append(entry: Entry): void {
    const { linePageEntries, pageEntries } = this.#host.limits;
    const line = this.#lineOf(entry.keyHash);
    const isShort = line.pages.length + line.tail.length === 0 && line.front.length < linePageEntries;
    (isShort ? line.front : line.tail).push(entry);
    this.itemCount++;
    if (line.tail.length < Math.min(pageEntries, linePageEntries * (1 + line.pages.length))) return;
    this.itemCount -= line.tail.length - 1;
    line.pages.push(this.#host.park(line.tail));
    line.tail = [];
  }

  /** Moves on after the key's head was settled. */
  advance(keyHash: number): void {
    const line = this.#lines.get(keyHash);
    if (line?.front.length === 0 && line.pages[0]) {
      this.wantedPages.push(line.pages[0]);
      return;
    }
    const next = line && (line.front.shift() ?? line.tail.shift());
    if (line && line.front.length + line.pages.length + line.tail.length === 0) this.#lines.delete(keyHash);
    if (!next) {
      this.held.delete(keyHash);
      return;
    }
    this.itemCount--;
    this.#host.onHead(next);
  }

  /** Takes back the entries of a wanted page. */
  unpark({ keyHash }: Page, entries: Entry[]): void {
    const line = this.#lineOf(keyHash);
    line.pages.shift();
    line.front = entries.sort(byPlace);
    this.itemCount += entries.length - 1;
    this.advance(keyHash);
  }

  /** Rebuilds the lines of a stored state. Call `hold` for every head first. */
  restore(entries: Entry[], pages: Page[]): void {
    for (const page of pages.sort((a, b) => a.stateOffset - b.stateOffset))
      this.#lineOf(page.keyHash).pages.push(page);
    for (const entry of entries.sort(byPlace)) {
      const line = this.#lineOf(entry.keyHash);
      (entry.place < (line.pages[0]?.place ?? Number.POSITIVE_INFINITY) ? line.front : line.tail).push(entry);
    }
    this.itemCount = entries.length + pages.length;
    for (const keyHash of [...this.#lines.keys()]) if (this.hold(keyHash)) this.advance(keyHash);
  }

  #lineOf(keyHash: number): Line {
    return getOrInsert(this.#lines, keyHash, () => ({ front: [], pages: [], tail: [] }));
  }
}

function byPlace(a: Entry, b: Entry): number {
  return a.place - b.place;
}
