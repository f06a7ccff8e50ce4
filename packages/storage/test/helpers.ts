import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { decodeRecords, encodeBatch, readBatchHeader, splitBatches, stampBatch } from '@highwater/protocol';
import { onTestFinished } from 'vitest';
import { openLogDirectory } from '../src/index.ts';
import { MemoryDisk } from '../src/memory/memory-disk.ts';

export const START_MS = 1_700_000_000_000;
export const ORDERS = { topic: 'orders', topicId: 'orders-id', partition: 0 };
export const FOLDER = '/data/orders-0';
export const CONFIG = {
  segmentBytes: 1 << 30,
  segmentMs: 7 * 86_400_000,
  indexIntervalBytes: 4096,
  delete: true,
  compact: false,
  deleteRetentionMs: 86_400_000,
  minCompactionLagMs: 0,
  minCleanableDirtyRatio: 0.5,
  retentionMs: -1,
  retentionBytes: -1,
  maxTimestampAheadMs: 3_600_000,
  producerIdExpirationMs: 86_400_000,
};

export function seededRandom(seed) {
  let state = seed | 0;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32;
  };
}

export class ManualClock {
  nowMs = START_MS;
  /** How far the wall clock has been set away from the true time. */
  wallErrorMs = 0;
  #timers = new Set();

  monotonicMs = () => this.nowMs;
  wallMs = () => this.nowMs + this.wallErrorMs;
  defer = (action) => queueMicrotask(action);

  after(delayMs, action) {
    const timer = { atMs: this.nowMs + delayMs, action };
    this.#timers.add(timer);
    return { cancel: () => this.#timers.delete(timer) };
  }

  advance(ms) {
    this.nowMs += ms;
    for (const timer of [...this.#timers])
      if (timer.atMs <= this.nowMs && this.#timers.delete(timer)) timer.action();
  }
}

/** Lets everything that waits only on promises run. */
export const settle = () => new Promise(setImmediate);

export function temporaryFolder() {
  const path = mkdtempSync(join(tmpdir(), 'highwater-storage-'));
  onTestFinished(() => rmSync(path, { recursive: true, force: true }));
  return path;
}

/** Counts what is done through a disk. */
function observe(disk) {
  const seen = { segmentBytesRead: 0, calls: [], openFiles: 0 };
  const recorded = (target, pathOf) =>
    Object.fromEntries(
      [
        'writeNow',
        'write',
        'readNow',
        'read',
        'truncateNow',
        'truncate',
        'sync',
        'syncUrgently',
        'syncNow',
        'close',
        ...Object.keys(disk),
      ]
        .filter((name) => name in target)
        .map((name) => [
          name,
          (...args) => {
            const path = pathOf(args);
            seen.calls.push(`${name.replace('Urgently', '')} ${path.split('/').at(-1)}`);
            if (name === 'read' || name === 'readNow') seen.segmentBytesRead += args[1];
            const result = target[name](...args);
            if (name === 'close') seen.openFiles--;
            if (name !== 'open') return result;
            seen.openFiles++;
            return recorded(result, () => path);
          },
        ]),
    );
  return { disk: recorded(disk, ([path]) => path), seen };
}

/** A broker's machine: a disk in memory, and the log directory that was last opened on it. */
export class Machine {
  clock = new ManualClock();
  notices = [];
  #ids = 0;

  constructor({
    seed = 1,
    random = seededRandom(seed),
    delay,
    maxOpenFiles,
    maxDescriptors,
    maxCompactionKeys,
    walBytes = 1 << 20,
    // Reads come from the files, unless a test asks for a tail cache.
    tailCacheBytes = 0,
    ...config
  } = {}) {
    this.disk = new MemoryDisk({ random, delay });
    this.config = { ...CONFIG, ...config };
    this.limits = { maxOpenFiles, maxDescriptors, maxCompactionKeys, walBytes, tailCacheBytes };
  }

  async openDirectory(options = {}) {
    const { disk, seen } = observe(this.disk.mount());
    this.seen = seen;
    this.directory = await openLogDirectory({
      disk,
      clock: this.clock,
      path: '/data',
      brokerId: 1,
      newId: () => `id-${++this.#ids}`,
      onNotice: (message) => this.notices.push(message),
      ...this.limits,
      ...options,
    });
    return this.directory;
  }

  async start() {
    await this.openDirectory();
    this.log = await this.directory.openLog(ORDERS, this.config);
    return this.log;
  }

  async stop(how) {
    if (how === 'close') {
      await this.log?.close();
      await this.directory.close();
    } else this.disk[how]();
  }

  async restart(how) {
    await this.stop(how);
    return this.start();
  }

  files(extension = '') {
    return this.disk.listFiles(FOLDER).filter((path) => path.endsWith(extension));
  }

  contents() {
    return this.files().map((path) => [path, this.disk.readFile(path).toString('hex')]);
  }

  flipBit(path, position, bit = 0) {
    const bytes = this.disk.readFile(path);
    bytes[position < 0 ? bytes.length + position : position] ^= 1 << bit;
    this.disk.replaceFile(path, bytes);
  }

  cutFile(path, sizeBytes) {
    this.disk.replaceFile(path, this.disk.readFile(path).subarray(0, sizeBytes));
  }
}

export const STOPS = ['close', 'killProcess', 'cutPower'];

export function batchOf(values, { keys, timestampMs = START_MS, producer, baseOffset, epoch = 0 } = {}) {
  const records = [values].flat().map((value, index) => ({
    key: keys?.[index] ? Buffer.from(keys[index]) : null,
    value: value === null ? null : Buffer.from(value),
    headers: [],
    timestampMs: Array.isArray(timestampMs) ? timestampMs[index] : timestampMs,
  }));
  const batch = encodeBatch(records, producer);
  if (baseOffset !== undefined) stampBatch(batch, baseOffset, epoch);
  return batch;
}

/** Appends batches of one record and 100 bytes each. */
export function fill(log, count, epoch = 0, options = {}) {
  for (let left = count; left > 0; left--)
    log.appendAsLeader(batchOf(String(log.endOffset).padStart(32, '0'), options), epoch);
}

export async function readBatches(log, maxBytes = 1 << 20) {
  const batches = [];
  for (let offset = log.startOffset; offset < log.endOffset; ) {
    const bytes = await log.read({ offset, endOffset: log.endOffset, maxBytes });
    if (bytes.length === 0) break;
    batches.push(...splitBatches(bytes));
    offset = readBatchHeader(batches.at(-1)).lastOffset + 1;
  }
  return batches;
}

export async function readValues(log) {
  return (await readBatches(log)).flatMap(decodeRecords).map(({ value }) => String(value));
}
