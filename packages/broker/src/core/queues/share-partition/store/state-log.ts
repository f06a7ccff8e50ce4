import {
  addToSequence,
  BatchBuilder,
  decodeRecords,
  HighwaterError,
  NO_HEADERS,
  type ProducerStamp,
  type StoredRecord,
  splitBatches,
} from '@highwater/protocol';
import type { Clock } from '@highwater/runtime';
import type { BlobStore } from '../state/delivery-state.ts';
import { STATE_FORMAT_VERSION, type StateBody, type StateRecord } from './state-record.ts';

const BLOB_KEY_PREFIX = 'blob-';
const REPLAY_READ_BYTES = 4 * 1024 * 1024;
/** A checkpoint is due once this many bytes follow the last one, or twice its own size if that is more. */
const MIN_CHECKPOINT_INTERVAL_BYTES = 512 * 1024;

/** A state partition, wherever its leader is. Its calls wait through a failover. */
export interface StatePartition {
  /** The high watermark. */
  endOffset(): Promise<number>;
  /** Whole batches, from the one that holds the offset. The first comes whatever its size. */
  read(offset: number, maxBytes: number): Promise<readonly Buffer[]>;
  /** Resolves once the batch is committed. It rejects if the log does not end at `expectedOffset`. */
  append(batch: Buffer, expectedOffset: number): Promise<void>;
  /** Calls `send` at the last moment at which a batch can join the broker's next appends. */
  beforeSending(send: () => void): void;
}

/**
 * Reads and writes the records of a state partition. Each batch has blobs and their tombstones, and then one
 * checkpoint or delta. The keys let compaction remove all but the live blobs and the records since the last checkpoint.
 *
 * Every append is conditional on the log's end. So the offset of a blob is known before it is written, and of two
 * brokers that both believe that they lead, only one can add to a state that both have read.
 */
export class StateLog implements BlobStore {
  readonly partition: StatePartition;
  /** Every blob below this offset can be read. */
  committedOffset = 0;
  readonly #clock: Clock;
  #producer: ProducerStamp;
  #batch = new BatchBuilder();
  /** Where the batch that is being gathered will start. */
  #baseOffset = 0;
  #checkpointOffset = -1;
  #checkpointBytes = 0;
  #bytesSinceCheckpoint = 0;
  #sequence = 0;
  /** The blobs of the batch that was read last, since neighbours tend to be needed together. */
  #lastRead = new Map<number, Buffer | null>();

  constructor(partition: StatePartition, clock: Clock, producerId: number) {
    this.partition = partition;
    this.#clock = clock;
    this.#producer = { producerId, producerEpoch: 0, baseSequence: 0 };
  }

  /** The size of the blobs and tombstones that wait for the next append. */
  get pendingBytes(): number {
    return this.#batch.recordCount > 0 ? this.#batch.sizeBytes : 0;
  }

  /** Returns the latest checkpoint and the deltas after it. Call this once, before any append. */
  async load(): Promise<StateRecord[]> {
    const endOffset = await this.partition.endOffset();
    this.committedOffset = endOffset;
    this.#baseOffset = endOffset;
    if (endOffset === 0) return [];
    const last = parseState(
      (await this.#read(endOffset - 1, 1)).find(({ offset }) => offset === endOffset - 1),
    );
    const records: StateRecord[] = [];
    for (let next = last.checkpointOffset; next < endOffset; ) {
      const found = (await this.#read(next, REPLAY_READ_BYTES)).filter(({ offset }) => offset >= next);
      for (const record of found)
        if (record.offset < endOffset && !String(record.key).startsWith(BLOB_KEY_PREFIX))
          records.push(parseState(record));
      next = (found.at(-1)?.offset ?? endOffset) + 1;
    }
    if (records.length !== last.sequence + 1) throw overtaken();
    this.#checkpointOffset = last.checkpointOffset;
    this.#sequence = last.sequence;
    return records;
  }

  isCheckpointDue(maxDeltas: number): boolean {
    const dueBytes = Math.max(MIN_CHECKPOINT_INTERVAL_BYTES, 2 * this.#checkpointBytes);
    return this.#sequence >= maxDeltas || this.#bytesSinceCheckpoint + this.pendingBytes >= dueBytes;
  }

  putBlob(value: Buffer): number {
    const offset = this.#nextOffset;
    this.#add(BLOB_KEY_PREFIX + offset, value);
    return offset;
  }

  removeBlob(stateOffset: number): void {
    this.#add(BLOB_KEY_PREFIX + stateOffset, null);
  }

  async readBlob(stateOffset: number): Promise<Buffer> {
    let blobs = this.#lastRead;
    if (!blobs.has(stateOffset)) {
      blobs = new Map((await this.#read(stateOffset, 1)).map(({ offset, value }) => [offset, value]));
      this.#lastRead = blobs;
    }
    const blob = blobs.get(stateOffset);
    if (!blob) throw overtaken();
    return blob;
  }

  forgetReads(): void {
    this.#lastRead = new Map();
  }

  /** Appends the pending blobs and the record as one batch. One append may be in flight, and none may follow a failure. */
  async append(body: StateBody, isCheckpoint: boolean): Promise<void> {
    if (isCheckpoint) this.#checkpointOffset = this.#nextOffset;
    this.#sequence = isCheckpoint ? 0 : this.#sequence + 1;
    const head = {
      version: STATE_FORMAT_VERSION,
      checkpointOffset: this.#checkpointOffset,
      sequence: this.#sequence,
    };
    const value = Buffer.from(JSON.stringify(Object.assign(head, body)));
    // A delta's key is used again only after the next checkpoint, which makes that delta needless.
    this.#add(isCheckpoint ? 'checkpoint' : `delta-${this.#sequence}`, value);

    const batch = this.#batch.build(this.#producer);
    const { recordCount } = this.#batch;
    const expectedOffset = this.#baseOffset;
    this.#batch = new BatchBuilder();
    this.#baseOffset += recordCount;
    this.#producer = {
      ...this.#producer,
      baseSequence: addToSequence(this.#producer.baseSequence, recordCount),
    };
    this.#bytesSinceCheckpoint = isCheckpoint ? 0 : this.#bytesSinceCheckpoint + batch.length;
    if (isCheckpoint) this.#checkpointBytes = value.length;
    await this.partition.append(batch, expectedOffset);
    this.committedOffset = expectedOffset + recordCount;
  }

  get #nextOffset(): number {
    return this.#baseOffset + this.#batch.recordCount;
  }

  #add(key: string, value: Buffer | null): void {
    this.#batch.add({ key: Buffer.from(key), value, headers: NO_HEADERS, timestampMs: this.#clock.wallMs() });
  }

  async #read(offset: number, maxBytes: number): Promise<StoredRecord[]> {
    const buffers = await this.partition.read(offset, maxBytes);
    return buffers.flatMap((batches) => [...splitBatches(batches)].flatMap(decodeRecords));
  }
}

/** A record is missing only if another broker has written on, and compaction has removed what that made needless. */
function overtaken(): HighwaterError {
  return new HighwaterError('NOT_LEADER_OR_FOLLOWER', "Another broker has changed the queue's state.");
}

function parseState(record: StoredRecord | undefined): StateRecord {
  if (!record) throw overtaken();
  const state = JSON.parse(String(record.value)) as StateRecord;
  if (state.version === STATE_FORMAT_VERSION) return state;
  throw new Error(`The queue's state has format version ${state.version}, which needs a later release.`);
}
