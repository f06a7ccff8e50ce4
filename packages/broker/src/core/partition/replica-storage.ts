import { messageOf } from '@highwater/protocol';
import type { CutTail, PartitionKey } from '@highwater/rpc';
import { SerialQueue } from '@highwater/runtime';
import {
  type Journal,
  type Log,
  type LogConfig,
  LogDamagedError,
  type LogDirectory,
  type PartitionId,
} from '@highwater/storage';
import type { BrokerContext } from '../context.ts';
import { loadNote, type ReplicaNote, saveNote } from './replica-note.ts';

/** The log's bytes are sound, but it and another replica disagree about committed records. */
export class LogSupersededError extends Error {
  override readonly name = 'LogSupersededError';
}

export interface StorageFault {
  /** A damaged or superseded log is set aside, and needs a leader to refill from. A failed write only needs the disk to work again. */
  readonly damaged: boolean;
  readonly message: string;
  readonly atMs: number;
}

export interface StorageOwner {
  readonly id: PartitionId;
  readonly key: PartitionKey;
  leaderEpoch(): number;
  /** The ISR and the eligible replicas. */
  claimants(): readonly number[];
  logConfig(): LogConfig;
  wantsFlush(): boolean;
  onStorageChange(): void;
}

/** A replica's log through its life, and whether it can still be trusted to hold what it acknowledged. */
export class ReplicaStorage {
  log: Log | undefined;
  fault: StorageFault | undefined;
  /** False only while the disk says so too, so that a crash is known to have cost the claim. */
  flushes = true;
  /** Its log has matched another's since this broker started. Until then it could be a slightly old copy. */
  isVerified = false;
  readonly #context: BrokerContext;
  readonly #directory: LogDirectory;
  readonly #journal: Journal;
  readonly #owner: StorageOwner;
  readonly #steps = new SerialQueue();
  #note: ReplicaNote = {};
  #closed = false;

  constructor(context: BrokerContext, directory: LogDirectory, journal: Journal, owner: StorageOwner) {
    this.#context = context;
    this.#directory = directory;
    this.#journal = journal;
    this.#owner = owner;
  }

  get incompleteSinceEpoch(): number | undefined {
    return this.#note.claimLostAtEpoch;
  }

  get lostUnsynced(): true | undefined {
    return this.#note.lostUnsynced;
  }

  get awaitsFolder(): boolean {
    return this.#note.awaitsFolder === true;
  }

  get cutTail(): CutTail | undefined {
    return this.#note.cutTail;
  }

  /** It may lack committed records, until it has caught up with a leader or has been chosen as one. */
  get isInDoubt(): boolean {
    return this.incompleteSinceEpoch !== undefined || this.cutTail !== undefined;
  }

  /** What this replica may acknowledge. */
  get durableOffset(): number {
    return (this.flushes ? this.log?.syncedOffset : this.log?.endOffset) ?? -1;
  }

  open(hasFolder: boolean): Promise<void> {
    return this.#step(async () => {
      const saved = loadNote(this.#journal, this.#owner.key);
      this.#note = saved ?? {};
      // A move took its folder, and has brought it back.
      if (saved?.movedAway) await this.#save({ claimLostAtEpoch: this.#owner.leaderEpoch() });
      else if (saved && (!hasFolder || saved.acksUnsynced)) {
        const cause = hasFolder ? 'the broker crashed with flush.before.ack=false' : 'its folder is missing';
        this.#context.logger.warn({ ...this.#fields, cause }, 'replica is no longer sure to be in sync');
        await this.loseClaim(hasFolder ? 'unsynced' : 'folder');
      }
      await this.#openLog(true);
    });
  }

  /** Takes the replica offline, unless the log has been closed or replaced since. */
  fail(log: Log, error: unknown): void {
    if (this.log !== log) return;
    this.log = undefined;
    const noted = this.#recordFault(error);
    void this.#step(async () => {
      await noted;
      await log.close();
    });
  }

  /** Opens the log again after a fault. Damaged files are kept aside, and the log starts empty. */
  repair(): Promise<void> {
    return this.#step(async () => {
      if (!this.fault) return;
      if (this.fault.damaged) {
        await this.stopAwaitingFolder();
        const keptIn = await this.#directory.setAside(this.#owner.id);
        this.fault = { ...this.fault, damaged: false };
        this.#context.logger.warn(
          { ...this.#fields, keptIn },
          "set a replica's log aside; refilling it from the leader",
        );
      }
      await this.#openLog(false);
    });
  }

  /** If the process dies before this is saved, the claim is merely lost once more. */
  regainClaim(): void {
    this.#save({ acksUnsynced: this.#note.acksUnsynced }).catch(() => {});
    this.#owner.onStorageChange();
  }

  /** Before the log that stands in for a lost folder takes any record. */
  stopAwaitingFolder(): Promise<void> {
    return this.#save({ ...this.#note, awaitsFolder: undefined });
  }

  applyConfig(): void {
    if (!this.log) return;
    this.log.config = this.#owner.logConfig();
    if (this.flushes === this.#owner.wantsFlush()) return;
    void this.#step(async () => {
      if (this.log) await this.#applyFlush(this.log, this.#owner.wantsFlush());
      this.#owner.onStorageChange();
    });
  }

  async close(): Promise<void> {
    await this.#step(async () => {
      this.#closed = true;
      const { log } = this;
      this.log = undefined;
      this.#owner.onStorageChange();
      if (!log) return;
      try {
        if (!this.flushes) await this.#applyFlush(log, true);
      } finally {
        await log.close();
      }
    });
  }

  async delete(): Promise<void> {
    await this.close();
    await this.#directory.remove(this.#owner.id);
    await saveNote(this.#journal, this.#owner.key, null);
  }

  get #fields(): object {
    return { topic: this.#owner.id.topic, partition: this.#owner.id.partition };
  }

  /** One at a time. A step that fails takes the replica offline. */
  #step(action: () => Promise<void>): Promise<void> {
    return this.#steps.run(async () => {
      if (this.#closed) return;
      try {
        await action();
      } catch (error) {
        if (this.log) this.fail(this.log, error);
        else await this.#recordFault(error);
      }
    });
  }

  async #openLog(isAtStart: boolean): Promise<void> {
    const log = await this.#directory.openLog(this.#owner.id, this.#owner.logConfig(), (lacksSynced) =>
      lacksSynced ? this.loseClaim('records') : this.doubtTail(),
    );
    try {
      if (isAtStart && this.awaitsFolder && log.endOffset > 0) await this.#welcomeFolder();
      await this.#applyFlush(log, this.#owner.wantsFlush());
    } catch (error) {
      await log.close();
      throw error;
    }
    this.log = log;
    this.fault = undefined;
    this.#owner.onStorageChange();
  }

  /** An operator has put the folder or its files back. Nothing proves that they are complete, so others lead first. */
  #welcomeFolder(): Promise<void> {
    this.#context.logger.info(this.#fields, "a replica's log is back");
    this.#note = { ...this.#note, claimLostAtEpoch: undefined, awaitsFolder: undefined };
    return this.doubtTail();
  }

  /** Notes that the log may lack its last acknowledged batches. */
  doubtTail(): Promise<void> {
    const heldBy = this.#owner.claimants().filter((id) => this.cutTail?.heldBy.includes(id) ?? true);
    return this.#save({ ...this.#note, cutTail: { heldBy } });
  }

  async #applyFlush(log: Log, flush: boolean): Promise<void> {
    if (flush) {
      this.flushes = true;
      await log.sync();
    }
    await this.#save({ ...this.#note, acksUnsynced: !flush || undefined });
    this.flushes = flush;
  }

  async #recordFault(error: unknown): Promise<void> {
    const isNewDamage = error instanceof LogDamagedError || error instanceof LogSupersededError;
    const damaged = isNewDamage || this.fault?.damaged === true;
    const message = messageOf(error);
    if (message !== this.fault?.message)
      this.#context.logger.error({ ...this.#fields, cause: message }, 'replica is offline');
    this.fault = { damaged, message, atMs: this.#context.clock.monotonicMs() };
    let saved: Promise<void> | undefined;
    if (isNewDamage) saved = this.loseClaim(error instanceof LogDamagedError ? 'folder' : 'records');
    else if (this.#note.acksUnsynced) saved = this.loseClaim('unsynced');
    this.#owner.onStorageChange();
    // Only a broker that is stopping gives up, and its next start finds the fault again.
    await saved?.catch(() => {});
  }

  /** `lost` says what is gone: a folder that may be put back, writes that were never synced, or records for good. */
  loseClaim(lost: 'folder' | 'unsynced' | 'records'): Promise<void> {
    const { claimLostAtEpoch, lostUnsynced, acksUnsynced } = this.#note;
    const hadClaim = claimLostAtEpoch === undefined;
    return this.#save({
      ...this.#note,
      claimLostAtEpoch: this.#owner.leaderEpoch(),
      lostUnsynced: (lost === 'unsynced' && (hadClaim || lostUnsynced)) || undefined,
      awaitsFolder: (lost === 'folder' && (hadClaim || this.awaitsFolder) && !acksUnsynced) || undefined,
    });
  }

  async #save(note: ReplicaNote): Promise<void> {
    const journal = this.#journal;
    const isSaved = [this.#note, loadNote(journal, this.#owner.key)].every(
      (old) => JSON.stringify(old) === JSON.stringify(note),
    );
    this.#note = note;
    if (!isSaved) await saveNote(journal, this.#owner.key, note);
  }
}
