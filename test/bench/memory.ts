import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

/** The resident size of each process. */
export function residentMb(pids: (number | string | undefined)[]) {
  const sizes = execFileSync('ps', ['-o', 'rss=', '-p', pids.join(',')], { encoding: 'utf8' });
  return sizes
    .trim()
    .split(/\s+/)
    .map((kib) => (Number(kib) * 1024) / 1e6);
}

/** This process's memory. The system can drop the pages of mapped files at any time, so `ownMb` leaves them out on Linux. */
export function ownMemory() {
  const status = '/proc/self/status';
  const { rss, heapUsed } = process.memoryUsage();
  const own = existsSync(status)
    ? 1024 * Number(/RssAnon:\s*(\d+)/.exec(readFileSync(status, 'utf8'))[1])
    : rss;
  return { ownMb: own / 1e6, heapMb: heapUsed / 1e6, residentMb: rss / 1e6 };
}

/** What processes of one program take together: each one's own pages, and the program's files once. Linux only. */
export function unsharedMb(pids: number[]) {
  const statuses = pids.map((pid) => readFileSync(`/proc/${pid}/status`, 'utf8'));
  const sizesMb = (field: string) =>
    statuses.map((status) => (Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)[1]) * 1024) / 1e6);
  const ownMb = [...sizesMb('RssAnon'), ...sizesMb('RssShmem')].reduce((total, size) => total + size);
  return ownMb + Math.max(...sizesMb('RssFile'));
}
