import { readdirSync, readFileSync } from 'node:fs';
import { sum } from './report.ts';

/** The unit of times in /proc. */
const TICKS_PER_SECOND = 100;
/** Fields of /proc/PID/stat, as proc(5) numbers them. */
const [UTIME, STIME, STARTTIME] = [14, 15, 22];

/** A process's id, or a thread's `PID/task/TID`. */
type Task = number | string;

/** Empty for a thread that has ended. A server that has ended is an error. */
function procFile(task: Task, name: string) {
  try {
    return readFileSync(`/proc/${task}/${name}`, 'utf8');
  } catch (cause) {
    if (typeof task === 'string') return '';
    throw new Error('A process ended during the benchmark.', { cause });
  }
}

function secondsIn(task: Task, ...fields: number[]) {
  const stat = procFile(task, 'stat');
  // The second field is a name in brackets, which may hold spaces.
  const fromThird = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return sum(fields.map((field) => Number(fromThird[field - 3]))) / TICKS_PER_SECOND;
}

/** Gives a function that tells the CPU seconds, user and system, that the tasks have used since. */
export function cpuMeter(tasks: Task[]) {
  const read = () => sum(tasks.map((task) => secondsIn(task, UTIME, STIME)));
  const before = read();
  return () => read() - before;
}

/** The JIT's threads in those of the processes that are JVMs. */
export const compilerThreads = (pids: number[]) =>
  pids
    .flatMap((pid) => readdirSync(`/proc/${pid}/task`).map((thread) => `${pid}/task/${thread}`))
    .filter((task) => /^C[12] Compiler/.test(procFile(task, 'comm')));

/** How long ago the first of the processes was started. */
export function ageMs(pids: number[]) {
  const uptimeSeconds = Number.parseFloat(readFileSync('/proc/uptime', 'utf8'));
  return (uptimeSeconds - Math.min(...pids.map((pid) => secondsIn(pid, STARTTIME)))) * 1000;
}
