import type { TopicConfig } from '@highwater/config';
import type { PartitionState } from '@highwater/metadata';
import { messageOf } from '@highwater/protocol';
import type { CutTail, PartitionKey } from '@highwater/rpc';
import { SerialQueue } from '@highwater/runtime';
import { type Log, LogDamagedError, type PartitionId } from '@highwater/storage';
import type { PartitionContext } from '../context.ts';
import { logConfigOf } from './log-config.ts';
import { loadNote, type ReplicaNote, saveNote } from './replica-note.ts';

/** The log's bytes are sound, but the log disagrees with another replica's about committed records. */
export class LogSupersededError extends Error {
  override readonly name = 'LogSupersededError';
}

export interface StorageFault {
  /**
   * True for a damaged or superseded log, which must be set aside and refilled from a leader. False after a failed
   * write, which only needs the disk to work again.
   */
  readonly damaged: boolean;
  readonly message: string;
  readonly atMs: number;
}

/** The replica that a `ReplicaStorage` belongs to. */
export interface StorageOwner {
  readonly id: PartitionId;
  readonly key: PartitionKey;
  readonly state: PartitionState;
  readonly config: TopicConfig;
  /** Called when the log opens, closes or fails, and when what is known of its completeness changes. */
  reviewRole(): void;
}

/**
 * Opens, closes and repairs one replica's log, and records whether the replica is still complete. A complete replica is
 * sure to hold every committed record.
 */
export class ReplicaStorage {
  /** Undefined while the replica is offline or not open yet. */
  log: Log | undefined;
  fault: StorageFault | undefined;
  /**
   * Whether records are synced before they are acknowledged. This is false only while the saved note says so too, so
   * that a start after a crash knows the replica to be incomplete.
   */
  flushes = true;
  /**
   * Whether the log has matched another replica's since this broker started. Until then it may be a recent copy of the
   * real one.
   */
  isVerified = false;
  /** The latest note, which may still be on its way to the journal. Only this class changes it. */
  note: ReplicaNote = {};
  readonly #context: PartitionContext;
  readonly #owner: StorageOwner;
  readonly #steps = new SerialQueue();
  #closed = false;

  constructor(context: PartitionContext, owner: StorageOwner) {
    this.#context = context;
    this.#owner = owner;
  }

  get incompleteSinceEpoch(): number | undefined {
    return this.note.claimLostAtEpoch;
  }

  get cutTail(): CutTail | undefined {
    return this.note.cutTail;
  }

  /** Whether the replica may lack committed records. That ends when it catches up with a leader, or is elected. */
  get mayBeIncomplete(): boolean {
    return this.incompleteSinceEpoch !== undefined || this.cutTail !== undefined;
  }

  /** The offset below which this replica may acknowledge records, or -1 while it is offline. */
  get durableOffset(): number {
    return (this.flushes ? this.log?.syncedOffset : this.log?.endOffset) ?? -1;
  }

  open(hasFolder: boolean): Promise<void> {
    return this.#step(async () => {
      const saved = loadNote(this.#context.metadata.journal, this.#owner.key);
      this.note = saved ?? {};
      // An earlier move deleted this replica's folder, and a later one has brought the replica back.
      if (saved?.movedAway) await this.#save({ claimLostAtEpoch: this.#owner.state.leader_epoch });
      else if (saved && (!hasFolder || saved.acksUnsynced)) {
        const cause = hasFolder ? 'the broker crashed with flush.before.ack=false' : 'its folder is missing';
        this.#context.logger.warn({ ...this.#logFields, cause }, 'replica is no longer sure to be in sync');
        await this.markIncomplete(hasFolder ? 'unsynced' : 'folder');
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
        const keptIn = await this.#context.directory.setAside(this.#owner.id);
        this.fault = { ...this.fault, damaged: false };
        this.#context.logger.warn(
          { ...this.#logFields, keptIn },
          "set a replica's log aside; refilling it from the leader",
        );
      }
      await this.#openLog(false);
    });
  }

  /** Does not wait for the note to be saved. If the process dies first, the replica merely has to catch up again. */
  markComplete(): void {
    this.#save({ acksUnsynced: this.note.acksUnsynced }).catch(() => {});
    this.#owner.reviewRole();
  }

  /** Gives up on a lost folder's return. This must finish before the log that replaces the folder takes any record. */
  stopAwaitingFolder(): Promise<void> {
    return this.#save({ ...this.note, awaitsFolder: undefined });
  }

  applyConfig(): void {
    if (!this.log) return;
    this.log.config = logConfigOf(this.#owner.config, this.#context.config);
    if (this.flushes === this.#owner.config['flush.before.ack']) return;
    void this.#step(async () => {
      if (this.log) await this.#applyFlush(this.log, this.#owner.config['flush.before.ack']);
      this.#owner.reviewRole();
    });
  }

  async close(): Promise<void> {
    await this.#step(async () => {
      this.#closed = true;
      const { log } = this;
      this.log = undefined;
      this.#owner.reviewRole();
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
    await this.#context.directory.remove(this.#owner.id);
    await saveNote(this.#context.metadata.journal, this.#owner.key, null);
  }

  get #logFields(): object {
    return { topic: this.#owner.id.topic, partition: this.#owner.id.partition };
  }

  /** Runs the changes to the storage one at a time. A step that fails takes the replica offline. */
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
    const config = logConfigOf(this.#owner.config, this.#context.config);
    const log = await this.#context.directory.openLog(this.#owner.id, config, (lacksSynced) =>
      lacksSynced ? this.markIncomplete('records') : this.doubtTail(),
    );
    try {
      if (isAtStart && this.note.awaitsFolder && log.endOffset > 0) await this.#acceptReturnedFolder();
      await this.#applyFlush(log, this.#owner.config['flush.before.ack']);
    } catch (error) {
      await log.close();
      throw error;
    }
    this.log = log;
    this.fault = undefined;
    this.#owner.reviewRole();
  }

  /**
   * An operator has put the folder or its files back. Nothing proves them complete, so other replicas are elected
   * first.
   */
  #acceptReturnedFolder(): Promise<void> {
    this.#context.logger.info(this.#logFields, "a replica's log is back");
    this.note = { ...this.note, claimLostAtEpoch: undefined, awaitsFolder: undefined };
    return this.doubtTail();
  }

  /** Notes that the log may lack its last acknowledged batches. */
  doubtTail(): Promise<void> {
    const { isr, eligible } = this.#owner.state;
    const heldBy = [...isr, ...eligible].filter((id) => this.cutTail?.heldBy.includes(id) ?? true);
    return this.#save({ ...this.note, cutTail: { heldBy } });
  }

  async #applyFlush(log: Log, flush: boolean): Promise<void> {
    if (flush) {
      this.flushes = true;
      await log.sync();
    }
    await this.#save({ ...this.note, acksUnsynced: !flush || undefined });
    this.flushes = flush;
  }

  async #recordFault(error: unknown): Promise<void> {
    const isNewDamage = error instanceof LogDamagedError || error instanceof LogSupersededError;
    const damaged = isNewDamage || this.fault?.damaged === true;
    const message = messageOf(error);
    if (message !== this.fault?.message)
      this.#context.logger.error({ ...this.#logFields, cause: message }, 'replica is offline');
    this.fault = { damaged, message, atMs: this.#context.clock.monotonicMs() };
    let saved: Promise<void> | undefined;
    if (isNewDamage) saved = this.markIncomplete(error instanceof LogDamagedError ? 'folder' : 'records');
    else if (this.note.acksUnsynced) saved = this.markIncomplete('unsynced');
    this.#owner.reviewRole();
    // Saving the note fails only if the broker is stopping, and its next start finds the fault again.
    await saved?.catch(() => {});
  }

  /** `lost` says what is gone: a folder that may be put back, writes that were never synced, or records for good. */
  markIncomplete(lost: 'folder' | 'unsynced' | 'records'): Promise<void> {
    const { claimLostAtEpoch, lostUnsynced, acksUnsynced } = this.note;
    const wasComplete = claimLostAtEpoch === undefined;
    return this.#save({
      ...this.note,
      claimLostAtEpoch: this.#owner.state.leader_epoch,
      lostUnsynced: (lost === 'unsynced' && (wasComplete || lostUnsynced)) || undefined,
      awaitsFolder:
        (lost === 'folder' && (wasComplete || this.note.awaitsFolder) && !acksUnsynced) || undefined,
    });
  }

  async #save(note: ReplicaNote): Promise<void> {
    const { journal } = this.#context.metadata;
    const isSaved = [this.note, loadNote(journal, this.#owner.key)].every(
      (old) => JSON.stringify(old) === JSON.stringify(note),
    );
    this.note = note;
    if (!isSaved) await saveNote(journal, this.#owner.key, note);
  }
}
