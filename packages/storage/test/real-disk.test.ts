import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { encodeBatch, StartupError } from '@highwater/protocol';
import { describe, expect, onTestFinished, test } from 'vitest';
import { dumpFile, nodeDisk, openLogDirectory } from '../src/index.ts';
import {
  batchOf,
  CONFIG,
  fill,
  ManualClock,
  ORDERS,
  readValues,
  START_MS,
  temporaryFolder,
} from './helpers.ts';

const open = (path) =>
  openLogDirectory({
    disk: nodeDisk,
    clock: new ManualClock(),
    path,
    brokerId: 1,
    newId: randomUUID,
    onNotice() {},
  });

describe('on a real disk', () => {
  test('a directory is locked until it is closed', async () => {
    const path = join(temporaryFolder(), 'new', 'logs');
    const directory = await open(path);
    await expect(open(path)).rejects.toThrow(`${path} is locked by another broker`);
    await directory.close();
    await (await open(path)).close();
  });

  test('a directory is locked by another process until kill -9, which loses nothing synced', async () => {
    const path = temporaryFolder();
    const script = `
      import { nodeDisk, openLogDirectory } from '${new URL('../src/index.ts', import.meta.url)}';
      import { encodeBatch } from '@highwater/protocol';
      const clock = { wallMs: Date.now, monotonicMs: Date.now, defer: setImmediate, after: () => ({ cancel() {} }) };
      const options = { disk: nodeDisk, clock, path: process.argv[1], brokerId: 1, newId: () => 'id', onNotice() {} };
      const log = await (await openLogDirectory(options)).openLog(...${JSON.stringify([ORDERS, { ...CONFIG, segmentBytes: 2000 }])});
      process.stdin.on('end', () => process.exit()).resume();
      while (log.endOffset < 100000) {
        log.appendAsLeader(encodeBatch([{ key: null, value: Buffer.from('' + log.endOffset), headers: [], timestampMs: 1 }]), 0);
        await log.sync();
        if (log.syncedOffset === 200) console.log('synced');
      }`;
    const child = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script, path], {
      cwd: import.meta.dirname,
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    onTestFinished(() => void child.kill('SIGKILL'));
    await once(child.stdout, 'data');
    await expect(open(path)).rejects.toThrow(StartupError);
    child.kill('SIGKILL');
    await once(child, 'exit');

    const directory = await open(path);
    const values = await readValues(await directory.openLog(ORDERS, CONFIG));
    expect(values.length).toBeGreaterThanOrEqual(200);
    expect(values.map(Number)).toEqual([...values.keys()]);
    await directory.close();
  });

  test('a path that cannot be written is refused', async () => {
    const file = join(temporaryFolder(), 'file');
    writeFileSync(file, '');
    const error = await open(join(file, 'logs')).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(StartupError);
    expect(error.message).toContain(`${file}/logs is not writable`);
  });

  test('a topic with the longest name is created, set aside and removed', async () => {
    const directory = await open(temporaryFolder());
    const id = { ...ORDERS, topic: 'x'.repeat(249), partition: 99_999 };
    await (await directory.openLog(id, CONFIG)).close();
    expect(existsSync(join(await directory.setAside(id), 'synced-point'))).toBe(true);
    await (await directory.openLog(id, CONFIG)).close();
    await directory.remove(id);
    expect(directory.partitions()).toEqual([]);
    await directory.close();
  });
});

describe('a dump', () => {
  /** Returns the path of the segment at offset 231, without an extension. */
  async function segmentWith(write) {
    const directory = await open(temporaryFolder());
    const log = await directory.openLog(ORDERS, { ...CONFIG, indexIntervalBytes: 150 });
    await log.resetTo(231);
    write(log);
    await log.close();
    await directory.close();
    return join(directory.path, 'orders-0', '00000000000000000231');
  }

  async function dump(path, printDataLog = false) {
    const lines = [];
    for await (const line of dumpFile(path, { printDataLog })) lines.push(line);
    return lines;
  }

  test("of a log has Kafka's lines for batches and records", async () => {
    const timestampMs = [1, 8, 10, 9, 10].flatMap((count, delta) => Array(count).fill(1574344214051 + delta));
    const headers = ['a', 'b'].map((key) => ({ key: Buffer.from(key), value: null }));
    const base = await segmentWith((log) => {
      const values = timestampMs.map((_, index) => `message_${695 + 3 * index}`);
      log.appendAsLeader(batchOf(values, { timestampMs }), 0);
      const records = [{ key: Buffer.from('k\n\x1b'), value: null, headers, timestampMs: 5 }];
      log.appendAsLeader(encodeBatch(records, { producerId: 9, producerEpoch: 1, baseSequence: 4 }), 2);
    });
    const lines = await dump(`${base}.log`, true);
    expect(lines.slice(0, 4)).toEqual([
      `Dumping ${base}.log`,
      'Starting offset: 231',
      'baseOffset: 231 lastOffset: 268 count: 38 baseSequence: -1 lastSequence: -1 producerId: -1 producerEpoch: -1 partitionLeaderEpoch: 0 isTransactional: false isControl: false position: 0 CreateTime: 1574344214055 size: 745 magic: 2 compresscodec: NONE crc: 2614367386 isvalid: true',
      '| offset: 231 CreateTime: 1574344214051 keysize: -1 valuesize: 11 sequence: -1 headerKeys: [] payload: message_695',
    ]);
    expect(lines.slice(41)).toEqual([
      expect.stringContaining('lastSequence: 4 producerId: 9 producerEpoch: 1 partitionLeaderEpoch: 2'),
      '| offset: 269 CreateTime: 5 keysize: 3 valuesize: -1 sequence: 4 headerKeys: [a,b] key: k\\x0a\\x1b',
    ]);
    expect(await dump(`${base}.log`)).toEqual(lines.filter((line) => !line.startsWith('|')));
  });

  test('of an index has its entries, and tells of a torn one', async () => {
    const base = await segmentWith((log) => {
      for (const delta of [0, 9, 3, 4, 5, 6, 20]) fill(log, 1, 0, { timestampMs: START_MS + delta });
    });
    appendFileSync(`${base}.index`, 'abc');
    expect((await dump(`${base}.index`)).slice(1)).toEqual([
      'offset: 233 position: 200',
      'offset: 235 position: 400',
      'offset: 237 position: 600',
      'Found 3 invalid bytes at the end of 00000000000000000231.index.',
    ]);
    expect((await dump(`${base}.timeindex`)).slice(1)).toEqual([
      `timestamp: ${START_MS + 9} offset: 232`,
      `timestamp: ${START_MS + 20} offset: 237`,
    ]);
  });

  test('goes on past a damaged batch, and tells of a torn tail', async () => {
    const path = `${await segmentWith((log) => fill(log, 3))}.log`;
    const bytes = readFileSync(path);
    bytes[90] ^= 1;
    writeFileSync(path, bytes.subarray(0, 280));
    expect((await dump(path, true)).slice(2)).toEqual([
      expect.stringMatching(/^baseOffset: 231 .* isvalid: false$/),
      expect.stringMatching(/^baseOffset: 232 .* isvalid: true$/),
      expect.stringMatching(/^\| offset: 232 /),
      'Found 80 invalid bytes at the end of 00000000000000000231.log: the batch at byte 200 is cut short.',
    ]);
  });

  test('refuses a file that is missing or of another kind', async () => {
    const folder = temporaryFolder();
    for (const name of ['notes.txt', 'renamed.index']) writeFileSync(join(folder, name), '');
    await expect(dump(join(folder, 'gone.log'))).rejects.toThrow('gone.log: there is no such file');
    await expect(dump(join(folder, 'notes.txt'))).rejects.toThrow('not a .log, .index or .timeindex file');
    await expect(dump(folder)).rejects.toThrow('not a .log, .index or .timeindex file');
    await expect(dump(join(folder, 'renamed.index'))).rejects.toThrow('20-digit base offset');
  });
});
