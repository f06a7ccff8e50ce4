// Loaded before a service, to give a broker a poorer machine than the one that it runs on.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';

const { descriptors, diskBytesPerSecond = {} } = JSON.parse(process.env.BENCH_HANDICAP);
const brokerId = /broker\.id=(\d+)/.exec(process.argv.join(' '))?.[1];

if (brokerId && descriptors) execFileSync('prlimit', [`--pid=${process.pid}`, `--nofile=${descriptors}`]);
if (diskBytesPerSecond[brokerId]) slowDisk(diskBytesPerSecond[brokerId] / 1000);

/** Writes go to the page cache at once, and a sync waits until the disk has worked through them. */
function slowDisk(bytesPerMs) {
  const { writeSync, fdatasync } = fs;
  let busyUntilMs = 0;
  fs.writeSync = (...args) => {
    const sizeBytes = writeSync(...args);
    busyUntilMs = Math.max(busyUntilMs, performance.now()) + sizeBytes / bytesPerMs;
    return sizeBytes;
  };
  fs.fdatasync = (fd, done) =>
    void setTimeout(fdatasync, Math.max(0, busyUntilMs - performance.now()), fd, done);
}
