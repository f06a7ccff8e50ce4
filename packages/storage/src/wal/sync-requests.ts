import type { WalFile } from './wal-file.ts';
import { ENTRY_HEADER_BYTES, type WalEntry } from './wal-format.ts';

/** An open log, as the write-ahead log sees it. */
export interface WalClient {
  readonly folderName: string;
  /** The size of the log's batches that are not durable. It is infinite if the log must sync its own files. */
  readonly unsyncedBytes: number;
  /** How many bytes a sync of the log's own files would have to write. */
  readonly dirtyBytes: number;
  /** Whether some of the log's batches are durable only in the write-ahead log. */
  readonly reliesOnWal: boolean;
  readonly fault: Error | undefined;
  /** Reads the batches that are not durable into the buffer, and describes them as an entry of a round. */
  takeEntry(into: Buffer): WalEntry;
  onEntrySynced(entry: WalEntry): void;
  syncOwnFiles(): Promise<void>;
  fail(error: unknown): void;
}

/** One log's wait for its batches to be durable. */
export class SyncRequest {
  readonly client: WalClient;
  readonly done: Promise<void>;
  #resolve!: (outcome?: Promise<void>) => void;

  constructor(client: WalClient) {
    this.client = client;
    this.done = new Promise((resolve) => {
      this.#resolve = resolve;
    });
  }

  finish(): void {
    const { fault } = this.client;
    this.#resolve(fault && Promise.reject(fault));
  }

  /** Has the log sync its own files instead. */
  refuse(): void {
    this.#resolve(this.client.syncOwnFiles());
  }
}

/** The logs that wait for a round, each at most once. */
export class SyncRequests {
  readonly #maxEntryBytes: number;
  readonly #requests = new Map<WalClient, SyncRequest>();

  constructor(maxEntryBytes: number) {
    this.#maxEntryBytes = maxEntryBytes;
  }

  get isEmpty(): boolean {
    return this.#requests.size === 0;
  }

  /** Resolves once the log's batches are durable. Returns undefined if the batches do not suit a round. */
  add(client: WalClient): Promise<void> | undefined {
    if (client.unsyncedBytes > this.#maxEntryBytes) return undefined;
    const request = this.#requests.get(client) ?? new SyncRequest(client);
    this.#requests.set(client, request);
    return request.done;
  }

  refuseAll(): void {
    for (const request of this.#requests.values()) request.refuse();
    this.#requests.clear();
  }

  /**
   * Adds the entries that fit to the file's next round. If the round is full, a request waits for the one after. If
   * the whole ring is full, the request is refused.
   */
  fillRound(file: WalFile): [SyncRequest, WalEntry][] {
    const taken: [SyncRequest, WalEntry][] = [];
    let { roomBytes } = file;
    const isRingFull = roomBytes < file.maxRoundBytes;
    for (const request of this.#requests.values()) {
      const { client } = request;
      const { unsyncedBytes } = client;
      const fits = ENTRY_HEADER_BYTES + unsyncedBytes <= roomBytes;
      if (unsyncedBytes <= 0) request.finish();
      else if (unsyncedBytes > this.#maxEntryBytes || (!fits && isRingFull)) request.refuse();
      else if (!fits) continue;
      else {
        try {
          const entry = client.takeEntry(file.spaceForBatches());
          file.add(entry);
          taken.push([request, entry]);
          roomBytes -= ENTRY_HEADER_BYTES + unsyncedBytes;
        } catch (error) {
          client.fail(error);
          request.finish();
        }
      }
      this.#requests.delete(client);
    }
    return taken;
  }
}
