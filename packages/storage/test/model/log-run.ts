import assert from 'node:assert/strict';
import { decodeRecords, readBatchHeader } from '@highwater/protocol';
import { DiskFullError, LogFailedError } from '../../src/index.ts';
import { batchOf, FOLDER, Machine, ORDERS, readBatches, START_MS } from '../helpers.ts';
import { Scheduler } from './scheduler.ts';

const STEPS = 120;

export const headerOf = (batch) => readBatchHeader(batch);
const nextSequence = ({ baseSequence, baseOffset, lastOffset }) => baseSequence + lastOffset - baseOffset + 1;

/** Drives a log and a plain list of batches side by side. */
export class LogRun extends Scheduler {
  /** Every batch since the last reset that has not been truncated, those that retention removed included. */
  batches = [];
  /** The batches below it must survive anything. */
  syncedOffset = 0;
  highestWatermark = 0;
  epoch = 0;
  #count = 0;

  constructor(seed) {
    super(seed);
    this.machine = new Machine({
      seed,
      delay: this.delay,
      maxOpenFiles: this.pick([1, 3, 100]),
      walBytes: this.pick([0, 16_000, 64_000, 1 << 20]),
      segmentBytes: this.pick([300, 2000, 20_000]),
      indexIntervalBytes: this.pick([0, 200, 4096]),
      retentionBytes: this.pick([-1, 0, 3000]),
      retentionMs: this.pick([-1, 20_000]),
      tailCacheBytes: [0, 1000, 100_000][Math.abs(seed) % 3],
      segmentMs: 60_000,
      producerIdExpirationMs: 1e12,
    });
  }

  get log() {
    return this.machine.log;
  }

  get live() {
    return this.batches.filter((batch) => headerOf(batch).lastOffset >= this.log.startOffset);
  }

  /** The first segment may also hold batches below the start. */
  get stored() {
    const firstOffset = Number.parseInt(this.machine.files('.log')[0].slice(FOLDER.length + 1), 10);
    return this.batches.filter((batch) => headerOf(batch).lastOffset >= firstOffset);
  }

  get onDisk() {
    return Buffer.concat(this.machine.files('.log').map((path) => this.machine.disk.readFile(path)));
  }

  someOffset = () => this.log.startOffset + this.below(this.log.endOffset - this.log.startOffset + 1);

  newBatch(baseOffset) {
    if (this.random() < 0.1) this.epoch += 1 + this.below(2);
    const producerId = this.below(4) - 1;
    const last = this.batches.map(headerOf).findLast((header) => header.producerId === producerId);
    const producer = { producerId, producerEpoch: 0, baseSequence: last ? nextSequence(last) : 0 };
    const values = Array.from({ length: 1 + this.below(3) }, () =>
      `${this.#count++}`.padEnd(this.below(300)),
    );
    const timestampMs = values.map(() => this.machine.clock.nowMs - this.below(30_000));
    return this.encode(values, {
      timestampMs,
      baseOffset,
      epoch: this.epoch,
      ...(producerId >= 0 && { producer }),
    });
  }

  encode(values, options) {
    return batchOf(values, options);
  }

  lead() {
    const { endOffset } = this.log;
    const batch = this.newBatch(endOffset);
    this.batches.push(batch);
    const appended = this.log.appendAsLeader(Buffer.from(batch), this.epoch);
    assert.deepEqual(appended, {
      baseOffset: endOffset,
      lastOffset: headerOf(batch).lastOffset,
      duplicate: false,
    });
  }

  follow() {
    const from = this.batches.length;
    for (let left = 1 + this.below(8), offset = this.log.endOffset; left > 0; left--) {
      if (this.random() < 0.04) offset += this.pick([1, 7, 2 ** 31]);
      this.batches.push(this.newBatch(offset));
      offset = headerOf(this.batches.at(-1)).lastOffset + 1;
    }
    this.log.appendAsFollower(Buffer.concat(this.batches.slice(from)));
  }

  async sync() {
    const { endOffset } = this.log;
    await this.finish(this.log.sync());
    assert.equal(this.log.syncedOffset, endOffset);
  }

  syncInBackground() {
    const { log } = this;
    const { endOffset } = log;
    const { seen } = this.machine;
    // A killed process still runs what it had deferred, on a disk that ignores its writes.
    const wasKilled = () => seen !== this.machine.seen;
    log.sync().then(
      () => assert.ok(log.syncedOffset >= Math.min(endOffset, log.endOffset)),
      (error) => assert.ok(error instanceof LogFailedError || wasKilled()),
    );
  }

  commit() {
    this.log.highWatermark = Math.max(this.log.highWatermark, this.someOffset());
    this.highestWatermark = Math.max(this.highestWatermark, this.log.highWatermark);
  }

  async wait() {
    this.machine.clock.advance(this.pick([1000, 10_000, 700_000]));
    for (let left = this.below(10); left > 0; left--) await this.completeOne();
  }

  async read() {
    const range = { offset: this.someOffset(), endOffset: this.someOffset() + 1, maxBytes: this.below(3000) };
    const wanted = this.live.filter((batch) => {
      const { baseOffset, lastOffset } = headerOf(batch);
      return lastOffset >= range.offset && baseOffset < range.endOffset && range.offset < range.endOffset;
    });
    const bytes = await this.finish(this.log.read(range));
    const ends = [0];
    for (const batch of wanted) ends.push(ends.at(-1) + batch.length);
    assert.ok(ends.indexOf(bytes.length) >= Math.min(1, wanted.length), 'whole batches, and at least one');
    assert.ok(bytes.length <= Math.max(range.maxBytes, wanted[0]?.length ?? 0));
    assert.ok(bytes.equals(Buffer.concat(wanted).subarray(0, bytes.length)));
  }

  /** A read that overlaps other work gives nothing or true batches, and never an error. */
  async readDuring(work) {
    const before = Buffer.concat(this.batches);
    const read = this.log.read({ offset: this.someOffset(), endOffset: this.log.endOffset, maxBytes: 2000 });
    const [bytes] = await Promise.all([read, work]);
    assert.ok(before.includes(bytes));
  }

  async findTime() {
    const timestampMs = START_MS - 30_000 + this.below(this.machine.clock.nowMs - START_MS + 40_000);
    const records = this.live
      .flatMap(decodeRecords)
      .filter(({ offset }) => offset >= this.log.startOffset)
      .map(({ offset, timestampMs }) => ({ offset, timestampMs }));
    const first = records.find((record) => record.timestampMs >= timestampMs);
    assert.deepEqual(await this.finish(this.log.findByTimestamp(timestampMs)), first);
    const endOffset = this.someOffset();
    const [newest] = records
      .filter(({ offset }) => offset < endOffset)
      .sort((a, b) => b.timestampMs - a.timestampMs);
    assert.deepEqual(await this.finish(this.log.findMaxTimestamp(endOffset)), newest);
  }

  async advanceStart() {
    const { startOffset, highWatermark } = this.log;
    const offset = this.pick([this.someOffset(), startOffset + this.below(5)]);
    const wanted = Math.min(offset, highWatermark);
    const ended = await this.drive(this.readDuring(this.log.advanceStart(offset)), this.below(25));
    if (!ended || this.random() < 0.3) await this.crash();
    assert.ok(this.log.startOffset === wanted || (!ended && this.log.startOffset === startOffset));
  }

  async truncate() {
    const offset = Math.max(
      this.log.startOffset,
      this.pick([this.someOffset(), this.log.endOffset - this.below(9)]),
    );
    const kept = this.batches.filter((batch) => headerOf(batch).lastOffset < offset);
    const work = this.readDuring(this.log.truncateTo(offset));
    if (!(await this.drive(work, this.pick([this.below(25), Number.POSITIVE_INFINITY])))) {
      const keptEnd = kept.length > 0 ? headerOf(kept.at(-1)).lastOffset + 1 : 0;
      return this.crash(Math.min(this.syncedOffset, keptEnd));
    }
    assert.ok(this.log.endOffset <= offset);
    this.batches = kept;
    this.syncedOffset = 0;
    this.highestWatermark = Math.min(this.highestWatermark, this.log.endOffset);
  }

  async reset() {
    const offset = this.below(this.log.endOffset + 50);
    const wasEmpty = (log) => log.startOffset === offset && log.endOffset === offset;
    if (!(await this.drive(this.readDuring(this.log.resetTo(offset)), this.below(60)))) {
      await this.reopen(this.pick(['killProcess', 'cutPower']));
      if (!wasEmpty(this.log)) return this.checkRecovered(this.syncedOffset);
      await this.finish(this.log.resetTo(offset));
    }
    assert.ok(wasEmpty(this.log));
    this.batches = [];
    this.syncedOffset = offset;
    this.highestWatermark = offset;
  }

  async retain() {
    const work = this.readDuring(this.log.applyRetention());
    await this.completeOne();
    this.lead();
    if (!(await this.drive(work, this.pick([this.below(25), Number.POSITIVE_INFINITY])))) await this.crash();
  }

  async spoilDerivedFile() {
    const path = this.pick(
      this.machine.files().filter((file) => /index$|checkpoint$|metadata$|snapshot$/.test(file)),
    );
    if (!path) return;
    this.mayForgetRemoved ||= path.endsWith('snapshot');
    const sizeBytes = this.machine.disk.readFile(path).length;
    if (sizeBytes === 0 || this.random() < 0.3) this.machine.disk.removePath(path);
    else this.machine.flipBit(path, this.below(sizeBytes), this.below(8));
    await this.crash();
  }

  breakDisk() {
    this.machine.disk[this.pick(['failWrites', 'failSyncs'])](this.pick(['EIO', 'ENOSPC']));
  }

  async failDisk() {
    const { disk, directory, config } = this.machine;
    this.breakDisk();
    const work = (async () => {
      this.follow();
      await this.log.sync();
    })();
    const error = await this.drive(work).catch((thrown) => thrown);
    disk.heal();
    if (error instanceof DiskFullError) return this.goOnAfterFullDisk();
    assert.ok(error instanceof LogFailedError);
    this.syncedOffset = Math.max(this.syncedOffset, this.log.syncedOffset);
    if (this.random() < 0.5) return this.crash();
    const { syncedOffset, endOffset } = this.log;
    const unsynced = this.batches
      .map(headerOf)
      .filter(({ baseOffset }) => baseOffset >= syncedOffset && baseOffset < endOffset);
    const hasGap = unsynced.reduce((sum, { recordCount }) => sum + recordCount, syncedOffset) < endOffset;
    this.machine.log = await this.finish(directory.openLog(ORDERS, config));
    // A gap takes a second sync, which can fail when the batches themselves are on disk.
    if (!hasGap) assert.equal(this.log.endOffset, syncedOffset);
    await this.checkRecovered(syncedOffset);
  }

  async goOnAfterFullDisk() {
    this.batches = this.batches.filter((batch) => headerOf(batch).lastOffset < this.log.endOffset);
    await this.sync();
    await this.checkContent();
  }

  async restart() {
    const { endOffset, highWatermark } = this.log;
    if (!(await this.drive(this.machine.stop('close'), this.below(40)))) return this.crash();
    const cutPower = this.random() < 0.5;
    if (cutPower) this.machine.disk.cutPower();
    await this.finish(this.machine.start());
    if (!cutPower) assert.equal(this.log.highWatermark, highWatermark);
    await this.checkRecovered(endOffset);
  }

  async crash(mustHaveOffset = this.syncedOffset) {
    await this.reopen(this.pick(['killProcess', 'cutPower']));
    await this.checkRecovered(mustHaveOffset);
  }

  /** Recovery itself may be cut short, again and again. */
  async reopen(how) {
    if (this.random() < 0.3) {
      // The disk fails under whatever is in flight, before the end comes.
      this.breakDisk();
      for (let left = this.below(20); left > 0; left--) await this.completeOne();
      this.machine.disk.heal();
      for (let left = this.below(10); left > 0; left--) await this.completeOne();
    }
    this.machine.disk[how]();
    const maxOperations = this.pick([this.below(60), Number.POSITIVE_INFINITY]);
    if (!(await this.drive(this.machine.start(), maxOperations)))
      await this.reopen(this.pick(['killProcess', 'cutPower']));
  }

  async checkRecovered(mustHaveOffset) {
    const { log } = this;
    const lost = this.batches.filter((batch) => headerOf(batch).lastOffset >= log.endOffset);
    assert.ok(!lost.some((batch) => headerOf(batch).lastOffset < mustHaveOffset), 'a synced batch is lost');
    this.batches.length -= lost.length;
    assert.equal(log.syncedOffset, log.endOffset);
    assert.ok(log.highWatermark <= this.highestWatermark);
    this.syncedOffset = log.endOffset;
    this.highestWatermark = Math.min(this.highestWatermark, log.endOffset);
    await this.checkContent();
  }

  async checkContent() {
    const stored = await this.finish(readBatches(this.log, 1 + this.below(5000)));
    assert.ok(Buffer.concat(stored).equals(Buffer.concat(this.live)), 'the log differs from the model');
  }

  checkState() {
    const { log, live } = this;
    const headers = live.map(headerOf);
    this.syncedOffset = Math.max(this.syncedOffset, log.syncedOffset);
    assert.ok(log.startOffset <= this.highestWatermark, 'retention passed the high watermark');
    assert.equal(log.sizeBytes, Buffer.concat(this.stored).length);
    for (const epoch of new Set(headers.map(({ leaderEpoch }) => leaderEpoch))) {
      const endOffset = headers.find(({ leaderEpoch }) => leaderEpoch > epoch)?.baseOffset ?? log.endOffset;
      assert.deepEqual(log.endOfEpoch(epoch), { epoch, endOffset });
    }
    for (const { lastOffset, leaderEpoch } of headers) assert.equal(log.epochOf(lastOffset), leaderEpoch);
    if (headers.length > 0) assert.equal(log.lastEpoch, headers.at(-1).leaderEpoch);
    this.checkProducers();
  }

  checkProducers() {
    const { log } = this;
    for (const id of [0, 1, 2]) {
      const own = this.batches.filter((batch) => headerOf(batch).producerId === id);
      for (const [age, batch] of own.slice(-6).reverse().entries()) {
        const { baseOffset, lastOffset } = headerOf(batch);
        const found = log.findDuplicate(batch);
        // What retention removed cannot be read again after a truncation or the loss of a snapshot.
        if (!found && baseOffset < log.startOffset && this.mayForgetRemoved) continue;
        assert.deepEqual(found, age < 5 ? { baseOffset, lastOffset, duplicate: true } : undefined);
      }
    }
  }

  async play(moreWeights = {}) {
    const weights = {
      lead: 20,
      follow: 10,
      sync: 5,
      syncInBackground: 5,
      commit: 8,
      wait: 8,
      read: 10,
      findTime: 4,
      retain: 5,
      truncate: this.pick([0, 4, 4]),
      reset: 1,
      spoilDerivedFile: 1,
      failDisk: 1,
      restart: 2,
      crash: 4,
      advanceStart: 2,
      ...moreWeights,
    };
    const actions = Object.entries(weights).flatMap(([name, weight]) => Array(weight).fill(name));
    await this.finish(this.machine.start());
    for (let step = 0; step < STEPS; step++) {
      const action = this.pick(actions);
      this.mayForgetRemoved ||= action === 'truncate';
      await this[action]();
      this.checkState();
    }
    await this.checkContent();
    await this.finish(this.machine.stop('close'));
    assert.equal(this.machine.seen.openFiles, 0);
    assert.ok(this.onDisk.equals(Buffer.concat(this.stored)), `${FOLDER} holds other bytes`);
  }
}
