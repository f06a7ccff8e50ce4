import { readFileSync } from 'node:fs';

/** The unit of times in /proc. */
const TICKS_PER_SECOND = 100;
/** Fields of /proc/PID/stat, as proc(5) numbers them. */
const [UTIME, STIME, STARTTIME] = [14, 15, 22];

export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

function secondsIn(pid: number, ...fields: number[]) {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  // The second field is a name in brackets, which may hold spaces.
  const fromThird = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return sum(fields.map((field) => Number(fromThird[field - 3]))) / TICKS_PER_SECOND;
}

/** Gives a function that tells the CPU seconds, user and system, that the processes have used since. */
export function cpuMeter(pids: number[]) {
  const read = () => sum(pids.map((pid) => secondsIn(pid, UTIME, STIME)));
  const before = read();
  return () => read() - before;
}

/** How long ago the first of the processes was started. */
export function ageMs(pids: number[]) {
  const uptimeSeconds = Number.parseFloat(readFileSync('/proc/uptime', 'utf8'));
  return (uptimeSeconds - Math.min(...pids.map((pid) => secondsIn(pid, STARTTIME)))) * 1000;
}
