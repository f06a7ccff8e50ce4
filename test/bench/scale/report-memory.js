// Loaded before a service. On SIGUSR2 it collects garbage, and writes the memory that is left to a file.
import { renameSync, writeFileSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

process.on('SIGUSR2', async () => {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc');
  // Buffers are freed in the background, and only the next collection waits for that.
  collect();
  await setImmediate();
  collect();
  const file = process.env.BENCH_MEMORY_FILE;
  writeFileSync(`${file}.partial`, JSON.stringify(process.memoryUsage()));
  renameSync(`${file}.partial`, file);
});
