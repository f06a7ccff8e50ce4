import { readFileSync } from 'node:fs';

/** The most resident memory that a process has had. It needs Linux. */
export function peakMbOf(pid: number) {
  return (Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) * 1024) / 1e6;
}
