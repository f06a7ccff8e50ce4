import { execFileSync } from 'node:child_process';

/** The resident size of each process. */
export function residentMb(pids: (number | string | undefined)[]) {
  const sizes = execFileSync('ps', ['-o', 'rss=', '-p', pids.join(',')], { encoding: 'utf8' });
  return sizes
    .trim()
    .split(/\s+/)
    .map((kib) => (Number(kib) * 1024) / 1e6);
}
