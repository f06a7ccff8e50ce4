import { join } from 'node:path';
import { messageOf } from '@highwater/protocol';
import { SerialQueue, type Timer, yieldToEventLoop } from '@highwater/runtime';
import type { Journal } from '../contract.ts';
import { type LogDamagedError, LogFailedError } from '../errors.ts';
import type { LogServices } from '../log/log-state.ts';
import { SharedTask } from '../tasks/shared-task.ts';
import type { WalEnd } from './read-wal.ts';
import { replayWal } from './replay-wal.ts';
import { SyncRequests, type WalClient } from './sync-requests.ts';
import { UnmatchedEnds } from './unmatched-ends.ts';
import { maxRoundBytesOf, WalFile } from './wal-file.ts';
import { ENTRY_HEADER_BYTES, fileIdOf, type RingPosition, WAL_FILE } from './wal-format.ts';

/** From this size on, writing a log's batches a second time costs more than a sync of its own. */
const MAX_ENTRY_BYTES = 256 << 10;
/** A checkpoint runs at least this often, so that a quiet broker's replay stays short. */
const CHECKPOINT_INTERVAL_MS = 30_000;
/** Rounds queue behind a large sync of a segment, so a busy log is synced in small steps, ahead of the checkpoint. */
const MAX_DIRTY_BYTES = 1 << 20;
const RETRY_DELAY_MS = 1000;
/** This journal key holds the file's id. While it is set, a missing file or one with another id means lost rounds. */
const IN_USE_KEY = 'write-ahead-log';

export interface WalOptions {
  readonly directoryPath: string;
  readonly maxBytes: number;
  readonly journal: Journal;
  readonly newId: () => string;
  readonly setAside: (fileName: string) => Promise<string>;
}

/**
 * The write-ahead log (WAL), which Kafka does not have. It makes the new batches of all of a directory's logs durable
 * with one write and sync, called a round. A checkpoint later syncs their segments, and frees the rounds. When the
 * WAL is full or its disk is failing, each log syncs its own files.
 */
export class WriteAheadLog {
  readonly unmatched: UnmatchedEnds;
  readonly #services: LogServices;
  readonly #options: WalOptions;
  readonly #path: string;
  readonly #requests: SyncRequests;
  readonly #clients = new Set<WalClient>();
  /** The folders of closed logs that the file may hold batches of. */
  readonly #foldersToReplay = new Set<string>();
  /** Checkpoints and replays run one at a time. */
  readonly #backgroundQueue = new SerialQueue();
  readonly #rounds = new SharedTask(() => this.#runRound());
  readonly #replays = new SharedTask(() => this.#replayClosedLogs(), this.#backgroundQueue);
  readonly #earlySyncs = new SharedTask(() => this.#syncBusyLogs(), this.#backgroundQueue);
  #file: WalFile | undefined;
  /** Where the file ends, while there is one that takes no more rounds. Such a file is deleted once no log needs it. */
  #retiredAt: WalEnd | undefined;
  #replayFailures = new Map<string, Error>();
  #nextCheckpoint: RingPosition | undefined;
  #checkpointTimer: Timer | undefined;
  #isCheckpointing = false;
  /** Whether the last checkpoint or the last new file failed. */
  #isDegraded = false;
  /** A journal write that failed may have reached the disk all the same. */
  #mayBeInJournal = false;
  #isClosed = false;

  constructor(services: LogServices, options: WalOptions) {
    this.#services = services;
    this.#options = options;
    this.unmatched = new UnmatchedEnds(options.journal);
    this.#path = join(options.directoryPath, WAL_FILE);
    const fittingBytes = maxRoundBytesOf(options.maxBytes) - ENTRY_HEADER_BYTES;
    this.#requests = new SyncRequests(Math.min(MAX_ENTRY_BYTES, fittingBytes));
  }

  /** Replays what a crash left. If synced rounds are lost, it awaits `onDamage` before it removes the file. */
  async recover(
    folderNames: readonly string[],
    onDamage: (damage: LogDamagedError) => Promise<void>,
  ): Promise<void> {
    const fileId = this.#options.journal.entries.get(IN_USE_KEY);
    const wasInUse = fileId !== undefined;
    if (!wasInUse && (await this.#services.disk.sizeOf(this.#path)) === undefined) return;
    // A file that the journal does not name was half made, or its journal was lost. It is read as far as it goes, and a
    // bad end does not count as damage.
    const known = wasInUse
      ? { fileId: Buffer.from(fileId, 'hex') }
      : { knownEnd: { round: Number.POSITIVE_INFINITY } };
    const { end, failures, unmatched } = await replayWal(this.#services, this.#path, folderNames, known);
    this.unmatched.add(unmatched);
    this.#mayBeInJournal = wasInUse;
    this.#retiredAt = wasInUse ? end : { round: end.round };
    for (const name of failures.keys()) this.#foldersToReplay.add(name);
    if (this.#retiredAt.damage) await onDamage(this.#retiredAt.damage);
    if (end.isTorn)
      this.#services.onNotice(`Cut a round that was not known to be synced from ${this.#path}.`);
    await this.#checkpoint();
  }

  /** Resolves once the log's batches so far are durable. Returns undefined if the log must sync its own files. */
  store(client: WalClient): Promise<void> | undefined {
    const done = this.#retiredAt || this.#isClosed ? undefined : this.#requests.add(client);
    if (done) void this.#rounds.run();
    return done;
  }

  /** Called when a log has closed, and has no call in flight. */
  release(client: WalClient): void {
    if (this.#clients.delete(client) && client.reliesOnWal) this.#foldersToReplay.add(client.folderName);
  }

  /** Gives the folder of a log that closed after a failure the batches that only the write-ahead log holds. */
  async replayInto(folderName: string): Promise<void> {
    if (this.#foldersToReplay.has(folderName)) await this.#replays.run();
    if (this.#foldersToReplay.has(folderName)) throw this.#replayFailures.get(folderName);
  }

  /** Called when the folder has been removed. Once this resolves, no replay is writing to the folder's path. */
  async forget(folderName: string): Promise<void> {
    if (this.#foldersToReplay.has(folderName))
      await this.#backgroundQueue.run(() => this.#foldersToReplay.delete(folderName));
  }

  /** Deletes the file, unless a failed log still needs it. The caller closes the logs first. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#backgroundQueue.run(() => {});
    this.#retire();
    await this.#checkpoint();
  }

  async #runRound(): Promise<void> {
    await yieldToEventLoop(this.#services.clock);
    const requests = this.#requests;
    if (!this.#file && !this.#retiredAt && !requests.isEmpty) await this.#createFile();
    const file = this.#file;
    const checkpoint = this.#nextCheckpoint;
    this.#nextCheckpoint = undefined;
    if (!file) return requests.refuseAll();
    const taken = requests.fillRound(file);
    if (!requests.isEmpty) void this.#rounds.run();
    if (taken.length === 0 && !checkpoint) return;
    try {
      await file.commit(checkpoint);
      for (const [{ client }, entry] of taken) {
        this.#clients.add(client);
        client.onEntrySynced(entry);
      }
    } catch (error) {
      // The failed write may also have damaged earlier rounds in the same page, so every log that relies on them fails.
      const failure = new LogFailedError(this.#path, error);
      for (const [{ client }] of taken) client.fail(failure);
      for (const client of this.#clients) if (client.reliesOnWal) client.fail(failure);
      this.#retire();
    }
    for (const [request] of taken) request.finish();
    if (taken.some(([{ client }]) => client.dirtyBytes >= MAX_DIRTY_BYTES)) void this.#earlySyncs.run();
    this.#planCheckpoint();
  }

  /** The journal names the file only once the file is durable, and before any log relies on it. */
  async #createFile(): Promise<void> {
    const { journal, newId, maxBytes } = this.#options;
    const fileId = fileIdOf(newId());
    try {
      this.#file = new WalFile(this.#services.disk, this.#path, fileId, maxBytes);
      await this.#file.prepare();
      this.#mayBeInJournal = true;
      await journal.write([[IN_USE_KEY, fileId.toString('hex')]]);
      this.#isDegraded = false;
    } catch (error) {
      this.#retire();
      this.#retiredAt = { round: 0 };
      this.#noteDegraded(error);
      this.#planCheckpoint();
    }
  }

  /** Closes the file to further rounds. */
  #retire(): void {
    const file = this.#file;
    if (!file) return;
    this.#file = undefined;
    this.#retiredAt = { round: file.head.round };
    this.#cancelTimer();
    try {
      file.close();
    } catch {
      // A failure to close loses nothing, since every acknowledged round has been synced.
    }
  }

  #planCheckpoint(): void {
    if (this.#isCheckpointing || this.#isClosed) return;
    const file = this.#file;
    if (file?.isHalfFull && !this.#isDegraded) void this.#checkpoint();
    else if (file ? !file.isEmpty : this.#retiredAt) {
      const delayMs = file && !this.#isDegraded ? CHECKPOINT_INTERVAL_MS : RETRY_DELAY_MS;
      this.#checkpointTimer ??= this.#services.clock.after(delayMs, () => void this.#checkpoint());
    }
  }

  #cancelTimer(): void {
    this.#checkpointTimer?.cancel();
    this.#checkpointTimer = undefined;
  }

  async #checkpoint(): Promise<void> {
    this.#cancelTimer();
    this.#isCheckpointing = true;
    try {
      await this.#backgroundQueue.run(() => this.#freeRounds());
    } catch (error) {
      this.#noteDegraded(error);
    }
    this.#isCheckpointing = false;
    this.#planCheckpoint();
  }

  /** Syncs the segments that the rounds so far went to, and then frees those rounds. */
  async #freeRounds(): Promise<void> {
    const file = this.#file;
    const head = file?.head;
    const retiredAt = this.#retiredAt;
    // The logs are synced one at a time, so that a round never queues behind many syncs.
    for (const client of [...this.#clients]) {
      if (client.reliesOnWal && this.#clients.has(client)) await client.syncOwnFiles();
      if (!client.reliesOnWal) this.#clients.delete(client);
    }
    await this.#replayClosedLogs();
    for (const name of this.#foldersToReplay)
      throw this.#replayFailures.get(name) ?? new Error(`${name} has failed`);
    if (retiredAt) await this.#removeFile(retiredAt);
    else if (file && file === this.#file) {
      this.#isDegraded = false;
      this.#nextCheckpoint = head;
      await this.#rounds.run();
    }
  }

  async #syncBusyLogs(): Promise<void> {
    for (const client of [...this.#clients]) {
      // A log keeps its failure for its next caller, and the checkpoint reports it.
      if (client.dirtyBytes >= MAX_DIRTY_BYTES && this.#clients.has(client))
        await client.syncOwnFiles().catch(() => {});
    }
  }

  async #replayClosedLogs(): Promise<void> {
    const names = [...this.#foldersToReplay];
    if (names.length === 0) return;
    const knownEnd = this.#retiredAt ?? { round: (this.#file as WalFile).head.round };
    const { end, failures } = await replayWal(this.#services, this.#path, names, { knownEnd });
    // Only new damage counts. For damage that the start found, the directory has already taken a new id.
    const damage = end.round < knownEnd.round ? end.damage : undefined;
    this.#replayFailures = damage ? new Map(names.map((name) => [name, damage])) : failures;
    for (const name of names) if (!this.#replayFailures.has(name)) this.#foldersToReplay.delete(name);
  }

  async #removeFile({ damage }: WalEnd): Promise<void> {
    const { disk, onNotice } = this.#services;
    await this.unmatched.save();
    if (this.#mayBeInJournal) await this.#options.journal.write([[IN_USE_KEY, null]]);
    this.#mayBeInJournal = false;
    if (damage && (await disk.sizeOf(this.#path)) !== undefined)
      onNotice(`${this.#path} was moved to ${await this.#options.setAside(WAL_FILE)}.`);
    else await disk.remove(this.#path);
    this.#retiredAt = undefined;
  }

  #noteDegraded(error: unknown): void {
    if (!this.#isDegraded)
      this.#services.onNotice(
        `The write-ahead log is held up, so partitions may be synced one by one, which is slower: ${messageOf(error)}`,
      );
    this.#isDegraded = true;
  }
}
