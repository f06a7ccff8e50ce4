import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

/** The resident size of each process. */
export function residentMb(pids: (number | string | undefined)[]) {
  const sizes = execFileSync('ps', ['-o', 'rss=', '-p', pids.join(',')], { encoding: 'utf8' });
  return sizes
    .trim()
    .split(/\s+/)
    .map((kib) => (Number(kib) * 1024) / 1e6);
}

/** What processes of one program take together: each one's own pages, and the program's files once. Linux only. */
export function unsharedMb(pids: number[]) {
  const statuses = pids.map((pid) => readFileSync(`/proc/${pid}/status`, 'utf8'));
  const sizesMb = (field: string) =>
    statuses.map((status) => (Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)[1]) * 1024) / 1e6);
  const ownMb = [...sizesMb('RssAnon'), ...sizesMb('RssShmem')].reduce((total, size) => total + size);
  return ownMb + Math.max(...sizesMb('RssFile'));
}
