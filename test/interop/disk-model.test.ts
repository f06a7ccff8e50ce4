import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { createDiskModel, type DiskName } from '../bench/disk/model.ts';
import { launch, temporaryDirectory } from '../support/commands.ts';
import { QUICK_JVM } from './peers/java.ts';

/** Runs a program on the model, in a folder that has `broker-1` and `broker-2`. Only the first is counted. */
async function runOn(disk: DiskName, file: 'main.mjs' | 'Main.java', source: string) {
  const cwd = temporaryDirectory();
  for (const name of ['broker-1', 'broker-2']) mkdirSync(join(cwd, name));
  writeFileSync(join(cwd, file), source);
  using model = await createDiskModel([1]);
  const [program, ...flags] = file === 'Main.java' ? ['java', ...QUICK_JVM] : [process.execPath];
  // The shell may have turned io_uring on, which the model must undo.
  const env = { ...process.env, UV_USE_IO_URING: '1', ...model.env };
  const { result, ...counts } = await model.run(
    disk,
    () => launch(program, [...flags, file], { cwd, env }).ended,
  );
  expect(result).toMatchObject({ code: 0, stderr: '' });
  return { ...counts, printed: result.stdout };
}

const runNode = (disk: DiskName, body: string) =>
  runOn(
    disk,
    'main.mjs',
    `import fs from 'node:fs';\nconst file = await fs.promises.open('broker-1/a', 'w');\n${body}\nawait file.close();`,
  );

/** Only lower bounds on time are asserted, as a busy machine can make anything slower. */
async function elapsedMs(disk: DiskName, work: string) {
  const timed = `const startMs = performance.now();\n${work};\nconsole.log(performance.now() - startMs);`;
  return Number((await runNode(disk, timed)).printed);
}

test('every kind of write to a log directory is counted, and no other write is', async () => {
  const { writtenBytes, syncs } = await runNode(
    'own',
    `const bytes = Buffer.alloc(100);
    for (const position of [null, 0]) {
      fs.writeSync(file.fd, bytes, 0, 100, position);
      fs.writevSync(file.fd, [bytes, bytes], position);
      await file.write(bytes, 0, 100, position);
      await file.writev([bytes, bytes], position);
    }
    // These three files get the same descriptor in turn.
    for (const path of ['broker-2/a', 'broker-1/b', 'other']) fs.writeFileSync(path, bytes);
    console.log('This goes to a socket.');`,
  );
  expect({ writtenBytes, syncs }).toEqual({ writtenBytes: 1300, syncs: 0 });
});

test('syncs are counted on the main thread, in the pool, in a worker, and in writes with O_DSYNC', async () => {
  const { syncs } = await runNode(
    'own',
    `fs.fsyncSync(file.fd);
    fs.fdatasyncSync(file.fd);
    await file.sync();
    await file.datasync();
    const { Worker } = await import('node:worker_threads');
    const worker = new Worker('require("fs").fdatasyncSync(' + file.fd + ')', { eval: true });
    await new Promise((resolve) => worker.on('exit', resolve));
    const { O_WRONLY, O_DSYNC } = fs.constants;
    fs.writeSync(fs.openSync('broker-1/a', O_WRONLY | O_DSYNC), 'x');`,
  );
  expect(syncs).toBe(6);
});

test('a sync on the cloud disk takes 1 ms, and at most 3,000 begin in a second', async () => {
  expect(
    await elapsedMs('cloud', 'for (let count = 0; count < 100; count++) await file.datasync()'),
  ).toBeGreaterThan(100);
  expect(
    await elapsedMs('cloud', 'await Promise.all(Array.from({ length: 600 }, () => file.datasync()))'),
  ).toBeGreaterThan(200);
});

test('the laptop disk does one sync of 4 ms at a time', async () => {
  expect(
    await elapsedMs('laptop', 'await Promise.all(Array.from({ length: 50 }, () => file.datasync()))'),
  ).toBeGreaterThan(200);
});

test('a sync on the narrow disk waits for the bytes before it', async () => {
  expect(
    await elapsedMs('narrow', 'await file.write(Buffer.alloc(4e6)); await file.datasync()'),
  ).toBeGreaterThan(200);
});

test("a JVM's writes are counted, and its syncs are slowed", async () => {
  const { printed, ...counts } = await runOn(
    'laptop',
    'Main.java',
    `public class Main {
      public static void main(String[] args) throws Exception {
        var file = new java.io.RandomAccessFile("broker-1/a", "rw").getChannel();
        long startNanos = System.nanoTime();
        for (int count = 0; count < 50; count++) {
          file.write(java.nio.ByteBuffer.allocate(100));
          file.force(count % 2 == 0);
        }
        System.out.println((System.nanoTime() - startNanos) / 1e6);
      }
    }`,
  );
  expect(counts).toEqual({ syncs: 50, writtenBytes: 5000 });
  expect(Number(printed)).toBeGreaterThan(200);
});

test('without a C compiler, the error says that one is needed', async () => {
  vi.stubEnv('XDG_CACHE_HOME', temporaryDirectory());
  vi.stubEnv('PATH', temporaryDirectory());
  vi.resetModules();
  try {
    const { createDiskModel: create } = await import('../bench/disk/model.ts');
    await expect(create([1])).rejects.toThrow('The disk model needs a C compiler');
  } finally {
    vi.unstubAllEnvs();
  }
});
