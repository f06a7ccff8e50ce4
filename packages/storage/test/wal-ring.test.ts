import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FilePool } from '../src/disk/file-pool.ts';
import { MemoryDisk } from '../src/memory/memory-disk.ts';
import { readWal } from '../src/wal/read-wal.ts';
import { WalFile } from '../src/wal/wal-file.ts';
import { ENTRY_HEADER_BYTES, fileIdOf, readEntries } from '../src/wal/wal-format.ts';
import { seededRandom, settle } from './helpers.ts';

const LIMITS = { maxOpenFiles: 9, maxUnsyncedFiles: 9, maxDescriptors: 9 };
const entry = fc.record({
  logKey: fc.maxSafeNat(),
  batches: fc.uint8Array({ minLength: 1, maxLength: 200, size: 'max' }).map(Buffer.from),
  end: fc.record({
    segmentBaseOffset: fc.maxSafeNat(),
    position: fc.nat(),
    endOffset: fc.maxSafeNat(),
    digest: fc.integer(),
  }),
  highWatermark: fc.maxSafeNat(),
});
const round = fc.record({ entries: fc.array(entry, { maxLength: 3 }), freedShare: fc.nat(15) });

test('a power cut in any round leaves exactly the rounds since the checkpoint, with or without that one', () =>
  fc.assert(
    fc.asyncProperty(
      fc.integer(),
      fc.integer({ min: 8000, max: 12_000 }),
      fc.array(round, { minLength: 1, maxLength: 120, size: 'max' }),
      async (seed, walBytes, rounds) => {
        const memory = new MemoryDisk({ random: seededRandom(seed) });
        const file = new WalFile(memory.mount(), '/wal', fileIdOf(`${seed}`), walBytes);
        await file.prepare();
        let live = [];
        let unsynced = [];
        for (const [index, { entries, freedShare }] of rounds.entries()) {
          let { roomBytes } = file;
          unsynced = entries.filter(({ batches }) => {
            roomBytes -= ENTRY_HEADER_BYTES + batches.length;
            return roomBytes >= 0;
          });
          for (const one of unsynced) file.add(one);
          if (index === rounds.length - 1) break;
          const freed = freedShare < 3 ? live[Math.floor((live.length * freedShare) / 3)] : undefined;
          await file.commit(freed?.end);
          live = [...live.slice(live.indexOf(freed) + 1), { entries: unsynced, end: file.head }];
        }
        memory.holdSyncs();
        void file.commit();
        await settle();
        memory.cutPower();

        const disk = memory.mount();
        const found = [];
        const services = { disk, files: new FilePool(disk, LIMITS, () => {}) };
        const end = await readWal(services, '/wal', {}, async (some) => {
          found.push(...some.flatMap((bytes) => [...readEntries(bytes)]));
        });
        const synced = live.flatMap(({ entries }) => entries);
        expect(end.damage).toBeUndefined();
        expect(found).toEqual(found.length > synced.length ? [...synced, ...unsynced] : synced);
        expect(memory.readFile('/wal').length).toBeLessThanOrEqual(walBytes);
      },
    ),
    { seed: 20_270_101, numRuns: 100 },
  ));
