import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { compileJava, QUIET_LOGGING } from '../../interop/peers/java.ts';
import { kafkaClasspath } from '../../interop/peers/kafka.ts';

/** What `kafka-run-class.sh` gives every JVM. */
export const KAFKA_JVM = [
  '-server',
  '-XX:+UseG1GC',
  '-XX:MaxGCPauseMillis=20',
  '-XX:InitiatingHeapOccupancyPercent=35',
  '-XX:+ExplicitGCInvokesConcurrent',
  '-XX:MaxInlineLevel=15',
  '-Djava.awt.headless=true',
];
/** The perf tools' heap. It is fixed, so that its growth falls into no run. */
const HEAP = ['-Xms512M', '-Xmx512M'];
const SOURCES = fileURLToPath(new URL('java', import.meta.url));
const RUN_TIMEOUT_MS = 300_000;
const KEPT_LOG_CHARACTERS = 5000;

export type Client = Awaited<ReturnType<typeof startClient>>;

/** The one JVM that is the client of both sides. */
export async function startClient() {
  const sources = readdirSync(SOURCES).map((name) => join(SOURCES, name));
  const classpath = await compileJava('bench', sources, await kafkaClasspath());
  // The tools print numbers in the JVM's locale.
  const flags = [...HEAP, ...KAFKA_JVM, QUIET_LOGGING, '-Duser.language=en', '-Duser.country=US'];
  const child = spawn('java', [...flags, '-cp', classpath, 'Client']);
  const closed = once(child, 'close');
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const kill = () => child.kill('SIGKILL');
  let log = '';
  child.stdin.on('error', () => {});
  child.stderr.on('data', (text) => (log = (log + text).slice(-KEPT_LOG_CHARACTERS)));
  process.on('exit', kill);

  return {
    pid: child.pid as number,
    /** Runs a main class, and gives the lines that it printed. */
    async run(mainClass: string, ...args: (string | number)[]) {
      const timer = setTimeout(kill, RUN_TIMEOUT_MS);
      const printed: string[] = [];
      log = '';
      child.stdin.write(`${[mainClass, ...args].join('\t')}\n`);
      try {
        for (let line = await lines.next(); !line.done; line = await lines.next()) {
          if (line.value === 'done') return printed;
          printed.push(line.value);
        }
      } finally {
        clearTimeout(timer);
      }
      await closed;
      const ending = child.killed ? `took over ${RUN_TIMEOUT_MS} ms` : 'failed';
      throw new Error([`${mainClass} ${args.join(' ')} ${ending}:`, ...printed, log].join('\n'));
    },
    async [Symbol.asyncDispose]() {
      kill();
      await closed;
      process.off('exit', kill);
    },
  };
}
