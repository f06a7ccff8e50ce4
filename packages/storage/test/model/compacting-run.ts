import assert from 'node:assert/strict';
import { decodeRecords, splitBatches } from '@highwater/protocol';
import { batchOf } from '../helpers.ts';
import { headerOf, LogRun } from './log-run.ts';

const keyOf = ({ key }) => key?.toString();
const identityOf = (batch) => ({
  ...headerOf(batch),
  sizeBytes: 0,
  crc: 0,
  recordCount: 0,
  maxTimestampMs: 0,
});

/** After each pass, it checks that what is gone was free to go, and takes what is left as its list. */
export class CompactingRun extends LogRun {
  /** No pass has gone further. */
  compactedOffset = 0;
  tombstoneHorizon = 0;
  /** The records from before a pass whose outcome is not checked yet. */
  #before;

  constructor(seed) {
    super(seed);
    this.keyCount = this.pick([2, 8, 40]);
    this.machine.limits.maxCompactionKeys = this.pick([1, 5, 100]);
    Object.assign(this.machine.config, {
      compact: true,
      delete: this.random() < 0.3,
      segmentBytes: this.pick([100, 300, 2000]),
      deleteRetentionMs: this.pick([0, 15_000]),
      minCompactionLagMs: this.pick([0, 0, 5000]),
      minCleanableDirtyRatio: this.pick([0, 0.5]),
    });
  }

  encode(values, options) {
    const keys = values.map(() => (this.random() < 0.05 ? null : `key-${this.below(this.keyCount)}`));
    // Truncating compacted batches leaves holes in a producer's sequence.
    const producer = this.cutCompacted ? undefined : options.producer;
    return batchOf(
      values.map((value) => (this.random() < 0.2 ? null : value)),
      { ...options, keys, producer },
    );
  }

  async compact() {
    const { log } = this;
    this.commit();
    this.compactedOffset = Math.max(this.compactedOffset, log.highWatermark);
    this.#before = { records: this.stored.flatMap(decodeRecords), highWatermark: log.highWatermark };
    const pass = log.compact();
    await this.drive(pass, this.below(40));
    const range = { offset: this.someOffset(), endOffset: log.endOffset, maxBytes: 2000 };
    const read = log.read(range);
    const other = this.pick(['lead', 'follow', 'sync', 'retention', 'start', 'truncation', 'close']);
    const work = Promise.all([pass, read.catch(() => assert.equal(other, 'close')), this.#overlap(other)]);
    const ended = await this.drive(work, this.pick([this.below(60), Number.POSITIVE_INFINITY]));
    if (!ended || other === 'close') return this.crash();
    await this.checkContent();
    if (other !== 'truncation') this.#checkRead(range, await read);
  }

  async #overlap(other) {
    const { log } = this;
    if (other === 'lead' || other === 'follow') this[other]();
    if (other === 'sync' || other === 'close') await log[other]();
    if (other === 'retention') await log.applyRetention();
    if (other === 'start') await log.advanceStart(this.someOffset());
    if (other !== 'truncation') return;
    const offset = Math.max(log.highWatermark, this.someOffset());
    const kept = this.batches.filter((batch) => headerOf(batch).lastOffset < offset);
    this.syncedOffset = Math.min(
      this.syncedOffset,
      kept.length > 0 ? headerOf(kept.at(-1)).lastOffset + 1 : 0,
    );
    this.mayForgetRemoved = true;
    await log.truncateTo(offset);
    this.batches = kept;
  }

  /** Whichever side of a swap a read saw, it skipped no record that is still there. */
  #checkRead(range, bytes) {
    const { offset } = range;
    const batches = [...splitBatches(bytes)];
    const endOffset = batches.length > 0 ? headerOf(batches.at(-1)).lastOffset + 1 : range.endOffset;
    const seen = new Set(batches.flatMap(decodeRecords).map((record) => record.offset));
    if (offset < this.log.startOffset) return;
    for (const record of this.live.flatMap(decodeRecords))
      assert.ok(seen.has(record.offset) || record.offset < offset || record.offset >= endOffset);
  }

  async checkContent() {
    if (this.#before) this.#adopt(this.#before);
    this.#before = undefined;
    await super.checkContent();
  }

  #adopt({ records, highWatermark }) {
    const { log, stored } = this;
    const left = [...splitBatches(this.onDisk)];
    const originals = new Map(stored.map((batch) => [headerOf(batch).baseOffset, batch]));
    const kept = new Map(left.flatMap(decodeRecords).map((record) => [record.offset, record]));
    for (const batch of left) {
      const original = originals.get(headerOf(batch).baseOffset);
      assert.deepEqual(identityOf(batch), identityOf(original));
      assert.deepEqual(
        decodeRecords(batch),
        decodeRecords(original).filter(({ offset }) => kept.has(offset)),
      );
    }
    for (const record of stored.flatMap(decodeRecords)) {
      if (kept.has(record.offset)) continue;
      assert.ok(record.offset < highWatermark, 'compaction passed the high watermark');
      const others = records.filter(
        (other) => keyOf(other) === keyOf(record) && other.offset < highWatermark,
      );
      assert.ok(record.key, 'a record with no key is gone');
      if (others.at(-1).offset > record.offset) continue;
      assert.equal(record.value, null, "a key's last value is gone");
      assert.ok(record.offset < log.tombstoneHorizon, 'a tombstone is gone above the horizon');
      const isBack = others.some(({ offset }) => offset >= log.startOffset && kept.has(offset));
      assert.ok(!isBack, 'a deleted record is back');
    }
    const epochStarts = (batches) =>
      batches
        .map(headerOf)
        .filter((header, at, all) => header.leaderEpoch !== all[at - 1]?.leaderEpoch)
        .map(({ baseOffset }) => baseOffset);
    const starts = new Set(epochStarts(left));
    assert.ok(
      epochStarts(stored)
        .slice(1)
        .every((offset) => starts.has(offset)),
      "an epoch's first batch is gone",
    );
    const present = new Set(left.map((batch) => headerOf(batch).baseOffset));
    for (const id of this.cutCompacted || log.endOffset < this.compactedOffset ? [] : [0, 1, 2])
      for (const { baseOffset } of stored
        .map(headerOf)
        .filter(({ producerId }) => producerId === id)
        .slice(-5))
        assert.ok(present.has(baseOffset), "one of a producer's last batches is gone");
    // Removed batches stay in the list below the first segment, where only deduplication looks.
    this.batches = [...this.batches.slice(0, this.batches.length - stored.length), ...left];
  }

  async reset() {
    await super.reset();
    if (this.batches.length === 0) this.compactedOffset = this.tombstoneHorizon = 0;
  }

  checkState() {
    this.cutCompacted ||= this.log.endOffset < this.compactedOffset;
    assert.ok(this.log.tombstoneHorizon >= this.tombstoneHorizon, 'the horizon went down');
    this.tombstoneHorizon = this.log.tombstoneHorizon;
    assert.deepEqual(
      this.machine.files().filter((path) => /swap|cleaning/.test(path)),
      [],
    );
    super.checkState();
  }

  checkProducers() {
    if (!this.cutCompacted) super.checkProducers();
  }

  play() {
    return super.play({
      compact: 18,
      lead: 30,
      retain: 2,
      advanceStart: 1,
      truncate: this.pick([0, 0, 2]),
      reset: this.below(2),
    });
  }
}
