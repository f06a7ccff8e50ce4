import assert from 'node:assert/strict';
import {
  BATCH_ATTRIBUTE,
  BatchBuilder,
  decodeRecords,
  offsetAfter,
  readBatchHeader,
  splitBatches,
} from '@highwater/protocol';
import { matchAborted } from '../../src/index.ts';
import { FOLDER, Machine, readBatches, STOPS, seededRandom } from '../helpers.ts';

const STEPS = 100;
const PRODUCERS = [1, 2, 3];
const PLAIN = -1;

/** Drives a log and a plain list of records and markers side by side. An entry's index is its offset. */
export class TransactionRun {
  entries = [];
  highWatermark = 0;
  removedMarkers = 0;

  constructor(seed) {
    this.random = seededRandom(seed);
    this.config = {
      seed,
      compact: this.below(3) > 0,
      segmentBytes: this.pick([150, 600, 5000]),
      indexIntervalBytes: this.pick([0, 200]),
      retentionBytes: this.pick([-1, -1, 0]),
      deleteRetentionMs: this.pick([0, 5000]),
      minCleanableDirtyRatio: 0,
      maxCompactionKeys: this.pick([2, 100]),
      producerIdExpirationMs: 1e12,
    };
    this.machine = new Machine(this.config);
  }

  below = (limit) => Math.floor(this.random() * limit);
  pick = (items) => items[this.below(items.length)];

  get log() {
    return this.machine.log;
  }

  markerAfter(offset) {
    const { producerId } = this.entries[offset];
    return this.entries.findIndex(
      (entry, at) => at > offset && entry.producerId === producerId && entry.number,
    );
  }

  lastMarkerOf(producerId) {
    const offset = this.entries.findLastIndex((entry) => entry.producerId === producerId && entry.number);
    return { offset, number: this.entries[offset]?.number ?? 0 };
  }

  get stableOffset() {
    const unstable = this.entries.findIndex(({ producerId, number }, offset) => {
      const marker = this.markerAfter(offset);
      return producerId !== PLAIN && !number && (marker < 0 || marker >= this.highWatermark);
    });
    return Math.min(this.highWatermark, unstable < 0 ? this.highWatermark : unstable);
  }

  /** As the coordinator does, it begins no transaction before the last one's marker is committed. */
  get readyProducer() {
    return this.pick(PRODUCERS.filter((id) => this.lastMarkerOf(id).offset < this.highWatermark));
  }

  batchFor(producerId, entry) {
    const builder = new BatchBuilder();
    builder.add({
      key: Buffer.from(entry.key),
      value: Buffer.from('v'),
      headers: [],
      timestampMs: this.machine.clock.nowMs,
    });
    if (producerId === PLAIN) return builder.build();
    const baseSequence = this.entries.filter(
      (other) => other.producerId === producerId && !other.number,
    ).length;
    return builder.build({ producerId, producerEpoch: 0, baseSequence }, BATCH_ATTRIBUTE.transactional);
  }

  write() {
    const producerId = (this.below(4) > 0 && this.readyProducer) || PLAIN;
    const entry = { producerId, key: `key-${this.below(4)}` };
    this.log.appendAsLeader(this.batchFor(producerId, entry), 0, this.lastMarkerOf(producerId).number + 1);
    this.entries.push(entry);
  }

  end() {
    const producerId = this.readyProducer;
    if (!producerId) return;
    const decision = {
      producerId,
      producerEpoch: 0,
      number: this.lastMarkerOf(producerId).number + 1,
      committed: this.below(2) === 0,
    };
    assert.equal(this.log.appendMarker(decision, 0).duplicate, false);
    this.entries.push(decision);
  }

  arriveLate() {
    const producerId = this.pick(PRODUCERS);
    const { number } = this.lastMarkerOf(producerId);
    if (number === 0) return;
    const late = { producerId, producerEpoch: 0, number: 1 + this.below(number), committed: true };
    assert.equal(this.log.appendMarker(late, 0).duplicate, true);
    assert.throws(() => this.log.appendAsLeader(this.batchFor(producerId, { key: 'late' }), 0, late.number), {
      code: 'INVALID_TXN_STATE',
    });
  }

  async commit() {
    await this.log.sync();
    this.highWatermark += this.below(this.entries.length - this.highWatermark + 1);
  }

  async truncate() {
    this.entries.length = this.highWatermark + this.below(this.entries.length - this.highWatermark + 1);
    await this.log.truncateTo(this.entries.length);
  }

  async restart() {
    await this.log.sync();
    await this.machine.stop(this.pick(STOPS));
    const index = this.pick(this.machine.files('.txnindex'));
    if (index && this.below(2)) this.machine.cutFile(index, 1);
    // Only the snapshot knows the markers that were cleaned away.
    const isWhole = this.log.startOffset === 0 && this.log.tombstoneHorizon === 0;
    if (isWhole && this.below(3) === 0 && this.machine.files('log-snapshot').length > 0)
      this.machine.cutFile(`${FOLDER}/log-snapshot`, 1);
    await this.machine.start();
  }

  /** A new replica copies the log, and takes its place. */
  async refill() {
    const { log, clock } = this.machine;
    const batches = await readBatches(log);
    this.machine = new Machine(this.config);
    this.machine.clock = clock;
    await this.machine.start();
    await this.log.resetTo(log.startOffset, log.producersBeforeStart(), log.tombstoneHorizon);
    this.log.appendAsFollower(Buffer.concat(batches));
    await this.log.sync();
  }

  async clean() {
    const before = await this.storedOffsets();
    this.machine.clock.advance(this.pick([0, 6000]));
    await this.log.applyRetention();
    assert.ok(this.log.startOffset <= this.stableOffset, 'retention passed the last stable offset');
    await this.log.compact();
    const after = await this.storedOffsets();
    for (const offset of before) {
      if (after.has(offset) || offset < this.log.startOffset) continue;
      assert.ok(offset < this.stableOffset, 'compaction passed the last stable offset');
      if (!this.entries[offset].number) continue;
      this.removedMarkers++;
      assert.ok(offset < this.log.tombstoneHorizon, 'a marker is gone above the horizon');
      const hadRecords = [...before].some(
        (at) => !this.entries[at].number && this.markerAfter(at) === offset && at >= this.log.startOffset,
      );
      assert.ok(!hadRecords, "a marker went with its transaction's records");
    }
  }

  async storedOffsets() {
    return new Set((await readBatches(this.log)).flatMap(decodeRecords).map(({ offset }) => offset));
  }

  async check() {
    const { log, entries, stableOffset } = this;
    log.highWatermark = this.highWatermark;
    assert.equal(log.lastStableOffset, stableOffset);
    const seen = [];
    for (let offset = log.startOffset; offset < stableOffset; ) {
      const { batches, aborted } = await log.readWithAborted({
        offset,
        endOffset: stableOffset,
        maxBytes: this.below(800),
      });
      if (batches.length === 0) break;
      for (const batch of splitBatches(batches)) {
        const header = readBatchHeader(batch);
        if (header.recordCount > 0 && !entries[header.baseOffset].number && !matchAborted(aborted)(header))
          seen.push(header.baseOffset);
      }
      offset = offsetAfter(batches);
    }
    const visible = [...entries.keys()].slice(log.startOffset, stableOffset).filter((offset) => {
      const { producerId, number } = entries[offset];
      return !number && (producerId === PLAIN || entries[this.markerAfter(offset)].committed);
    });
    const isLatest = (offset) =>
      !visible.some((other) => other > offset && entries[other].key === entries[offset].key);
    assert.deepEqual(
      seen,
      visible.filter((offset) => !this.config.compact || isLatest(offset) || seen.includes(offset)),
    );
  }

  async play() {
    const weights = {
      write: 10,
      end: 6,
      commit: 6,
      clean: 4,
      arriveLate: 2,
      truncate: 2,
      restart: 1,
      refill: 1,
    };
    const steps = Object.entries(weights).flatMap(([step, weight]) => Array(weight).fill(step));
    await this.machine.start();
    for (let count = 0; count < STEPS; count++) {
      await this[this.pick(steps)]();
      await this.check();
    }
    assert.deepEqual(
      this.machine.notices.filter((notice) => /Could not/.test(notice)),
      [],
    );
  }
}
