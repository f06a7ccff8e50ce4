import { parseConfig } from '@highwater/config';
import { SHORT_KEY_RETENTION_MS } from '@highwater/protocol';
import { DIGEST_LENGTH, digestOf } from '@highwater/rpc';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { unpackBlock } from '../src/core/idempotency-keys/block.ts';
import { BlockIndex } from '../src/core/idempotency-keys/block-index.ts';
import { IdempotencyKeys } from '../src/core/idempotency-keys/idempotency-keys.ts';
import { KeyCleaner } from '../src/core/idempotency-keys/key-cleaner.ts';
import { CompactedLog } from './support/compacted-log.ts';

const HOUR_MS = 3_600_000;
const KEPT_MS = { full: 24 * HOUR_MS, short: SHORT_KEY_RETENTION_MS };

/** The coordinator's keys with no network, on a clock that the test moves. */
class KeyBench {
  nowMs = 0;
  state;
  keys: IdempotencyKeys;
  cleaner: KeyCleaner;
  /** Runs while a block is being read. */
  duringRead = async () => {};
  readonly #config;
  readonly #log = new CompactedLog();
  #producerCount = 0;

  constructor(config = {}) {
    this.#config = parseConfig('coordinator', { 'metadata.url': 'file:unused', ...config }).config;
    this.failOver();
  }

  failOver() {
    const { state, log } = this.#log.takeOver();
    const read = async (offset: number) => {
      const value = this.#log.read(['key-block', offset]);
      await this.duringRead();
      return unpackBlock(value);
    };
    const clock = { monotonicMs: () => this.nowMs, wallMs: () => this.nowMs };
    const context = { clock, config: this.#config, state, log };
    this.state = state;
    this.keys = new IdempotencyKeys(context, { read }, () => false);
    this.cleaner = new KeyCleaner(context);
  }

  async bind(key: unknown, retention = 'full') {
    const use = { digest: digestOf(`${key}`), fingerprint: '', retention, topicIds: [] };
    const binding = {
      producerId: ++this.#producerCount,
      producerEpoch: 0,
      partitionCount: 1,
      maxBatchBytes: 1,
    };
    const reply = await this.keys.withKeys([use.digest], (find) => this.keys.bind({ use, binding }, find));
    return { ...reply, isNew: reply.binding === binding };
  }

  finish({ digest, binding }, baseOffsets: (number | null)[]) {
    const request = { digest, binding: { ...binding, baseOffsets } };
    return this.keys.withKeys([digest], (find) => this.keys.finishBinding(request, find));
  }

  pass(durationMs: number) {
    this.nowMs += durationMs;
    this.cleaner.tick();
  }
}

test('through packing, expiry and failovers, a key keeps its binding for its whole time and no longer than a day', async () => {
  const use = fc.record({
    key: fc.nat(30),
    retention: fc.constantFrom('full', 'short'),
    finishes: fc.boolean(),
  });
  const step = fc.oneof(
    { weight: 6, arbitrary: use },
    { weight: 3, arbitrary: fc.constantFrom(100, 100, 100, HOUR_MS / 3, 7 * HOUR_MS) },
    fc.constant('failover'),
  );
  const steps = fc.array(step, { minLength: 50, maxLength: 150 });
  const property = fc.asyncProperty(fc.constantFrom(12, 300), steps, async (maxKeys, steps) => {
    const bench = new KeyBench({ 'idempotency.max.keys': `${maxKeys}` });
    const model = new Map();
    for (const step of steps) {
      if (step === 'failover') bench.failOver();
      else if (typeof step === 'number') bench.pass(step);
      else {
        const hadRoom = bench.state.keys.count < maxKeys;
        const reply = await bench.bind(step.key, step.retention);
        const known = model.get(step.key);
        const ageMs = bench.nowMs - known?.createdMs;
        if (ageMs <= KEPT_MS[known?.retention]) {
          expect([reply.binding.producerId, reply.binding.baseOffsets]).toEqual([
            known.producerId,
            known.baseOffsets,
          ]);
        } else if (!(ageMs <= KEPT_MS.full))
          expect([reply.isNew, 'code' in reply]).toEqual([hadRoom, !hadRoom]);
        if ('code' in reply) continue;
        if (reply.isNew) model.set(step.key, { ...step, ...reply.binding, createdMs: bench.nowMs });
        if (!step.finishes) continue;
        await bench.finish(reply, [step.key]);
        model.get(step.key).baseOffsets = [step.key];
      }
    }
    bench.pass(KEPT_MS.full + 1);
    expect(bench.state.keys.count).toBe(0);
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test('only the newest keys stay in memory', async () => {
  const bench = new KeyBench();
  for (let key = 0; key < 3500; key++) await bench.bind(key);
  bench.pass(100);
  const { unpacked, count } = bench.state.keys;
  expect([unpacked.full.records.size, count]).toEqual([1500, 3500]);
  expect((await bench.bind(1234)).binding.producerId).toBe(1235);
});

test('keys with short retention make room after half an hour, and stay while there is room', async () => {
  const bench = new KeyBench({ 'idempotency.max.keys': '10' });
  for (let key = 0; key < 5; key++) await bench.bind(key, 'short');
  bench.pass(HOUR_MS);
  expect((await bench.bind(0, 'short')).isNew).toBe(false);
  for (let key = 5; key < 10; key++) await bench.bind(key);
  bench.pass(1000);
  expect(bench.state.keys.count).toBe(5);
  expect((await bench.bind(5)).isNew).toBe(false);
});

test('a look-up sees the offsets that were added and packed while it read an older block', async () => {
  const bench = new KeyBench({ 'idempotency.max.keys': '10' });
  const first = await bench.bind('k');
  await bench.bind('later');
  bench.pass(100);
  bench.duringRead = async () => {
    bench.duringRead = async () => {};
    await bench.finish(first, [null, 5]);
    await bench.finish(first, [3, null]);
    await bench.bind('latest');
    bench.pass(100);
  };
  expect((await bench.bind('k')).binding.baseOffsets).toEqual([3, 5]);
});

test('the index finds every key of the blocks that remain, as its shards grow and drop removed ones', () => {
  const index = new BlockIndex<number>();
  const keysOf = (block: number) =>
    Array.from({ length: 20 }, (_, key) => `AA${digestOf(`${block} ${key}`).slice(2)}`);
  const numbers: number[] = [];
  for (let block = 0; block < 30; block++) {
    numbers.push(index.add(block, keysOf(block).join(''), DIGEST_LENGTH));
    if (block >= 10) index.remove(numbers[block - 10]);
  }
  for (let block = 0; block < 30; block++)
    expect(keysOf(block).map((key) => index.candidatesFor(key))).toEqual(
      Array(20).fill(block < 20 ? [] : [block]),
    );
});
