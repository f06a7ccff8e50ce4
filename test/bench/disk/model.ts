import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readFileSync, readSync, rmSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, cached } from '../../interop/peers/cache.ts';

interface Disk {
  syncMs: number;
  /** How many syncs each process may begin in a second. */
  syncsPerSecond: number;
  /** Writes go to the page cache at once, and a sync waits until the disk has worked through them. */
  bytesPerSecond?: number;
}

export const DISKS = {
  /** The machine's own disk, whose syncs are only counted. */
  own: { syncMs: 0, syncsPerSecond: Number.POSITIVE_INFINITY },
  /** A basic cloud volume. */
  cloud: { syncMs: 1, syncsPerSecond: 3000 },
  /** A drive that empties its cache for each sync, and so does one at a time. */
  laptop: { syncMs: 4, syncsPerSecond: 250 },
  /** A disk that producers can outrun. */
  narrow: { syncMs: 0, syncsPerSecond: Number.POSITIVE_INFINITY, bytesPerSecond: 20e6 },
} satisfies Record<string, Disk>;
export type DiskName = keyof typeof DISKS;

const SOURCE = fileURLToPath(new URL('model.c', import.meta.url));
/** The 64-bit fields of `shared` in model.c. */
const STATE_FIELDS = 5;

async function compile() {
  if (process.platform !== 'linux') throw new Error('The disk model needs Linux.');
  const dir = await cached('disk-model', [process.arch, readFileSync(SOURCE, 'utf8')], (partial) =>
    build('cc', ['-O2', '-shared', '-fPIC', '-o', 'model.so', SOURCE, '-ldl'], partial).catch((cause) => {
      throw new Error(`The disk model needs a C compiler, as the command cc. ${cause.message}`);
    }),
  );
  return join(dir, 'model.so');
}

export type DiskModel = Awaited<ReturnType<typeof createDiskModel>>;

/**
 * The disk of the processes that are started with `env`. Its speed can change while they run, so they stay warm.
 * Bytes are counted and limited only in the log directories of these brokers, whose ids have one digit.
 */
export async function createDiskModel(brokerIds: number[]) {
  const library = await compile();
  // The state is kept in memory, so that counting never waits for the real disk.
  // Its name is removed at once, so that a killed run leaves nothing behind.
  const firstPath = `/dev/shm/highwater-bench-${randomUUID()}`;
  const fd = openSync(firstPath, 'wx+', 0o600);
  rmSync(firstPath);
  const state = new BigInt64Array(STATE_FIELDS);
  writeSync(fd, state);

  function choose(name: DiskName) {
    const { syncMs, syncsPerSecond, bytesPerSecond = 0 }: Disk = DISKS[name];
    const fields = [syncMs * 1e6, Math.round(1e9 / syncsPerSecond), bytesPerSecond];
    writeSync(fd, BigInt64Array.from(fields, BigInt), { position: 0 });
  }

  function counts() {
    readSync(fd, state, { position: 0 });
    const [, , , syncs, writtenBytes] = state;
    return { syncs: Number(syncs), writtenBytes: Number(writtenBytes) };
  }

  return {
    env: {
      LD_PRELOAD: library,
      BENCH_DISK_STATE: `/proc/${process.pid}/fd/${fd}`,
      BENCH_DISK_COUNTED_PATHS: `*/broker-[${brokerIds.join('')}]/*`,
      // With io_uring, libuv would write and sync without calling the C library.
      UV_USE_IO_URING: '0',
    },
    /** Runs `work` on the named disk. The counts are those of all the processes together. */
    async run<Result>(name: DiskName, work: () => Promise<Result>) {
      const before = counts();
      choose(name);
      try {
        const result = await work();
        const after = counts();
        return {
          result,
          syncs: after.syncs - before.syncs,
          writtenBytes: after.writtenBytes - before.writtenBytes,
        };
      } finally {
        choose('own');
      }
    },
    [Symbol.dispose]: () => closeSync(fd),
  };
}
