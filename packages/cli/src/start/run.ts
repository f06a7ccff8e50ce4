import { resolve } from 'node:path';
import type { NewTopic } from '@highwater/client';
import { brokersIn, ClusterLayout, checkPorts, ensureTopics } from '@highwater/supervisor';
import { stopRequested } from '../signals.ts';
import { banner } from './banner.ts';
import { inChildProcesses } from './in-child-processes.ts';
import { readable } from './log-line.ts';
import type { StartOptions } from './options.ts';
import {
  checkAdmin,
  checkBrokerCount,
  checkOverrides,
  lastBrokerCount,
  lockDirectory,
  saveBrokerCount,
} from './preflight.ts';
import type { LineListener } from './services.ts';

const DEFAULT_BROKERS = 3;

export async function runCluster(options: StartOptions): Promise<void> {
  const { port, metadata, singleProcess, topic: topics = [], override: overrides = [] } = options;
  const dir = resolve(options.dir);
  const earlier = brokersIn(dir);
  const brokers =
    options.brokers ?? (Math.max(earlier, lastBrokerCount(dir)) || (singleProcess ? 1 : DEFAULT_BROKERS));
  const ports = Array.from({ length: brokers }, (_, index) => port + index);
  checkOverrides(overrides);
  await checkPorts(ports, '--port');
  lockDirectory(dir);
  checkBrokerCount(dir, earlier, brokers);

  const env = { HIGHWATER_LOG_LEVEL: 'warn', ...process.env };
  const layout = new ClusterLayout({ dir, ports, metadataUrl: metadata, overrides, env });
  checkAdmin(layout.access, topics.length > 0);
  let isStopping = false;
  const stopped = stopRequested();
  // A reader that goes away, such as `head`, is no reason to take the cluster down.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

  const { printLine, endOfStart } = logPrinter();
  const services = singleProcess
    ? (await import('./in-this-process.ts')).inThisProcess(layout, printLine)
    : inChildProcesses(layout, printLine, options.restart);

  async function start(): Promise<void> {
    // With an outside store, the brokers that ran here before start first. The store may be another cluster's, and
    // they find that out before any new broker id is registered in it for good.
    await services.start(metadata === undefined ? brokers : Math.max(1, earlier));
    if (brokers !== lastBrokerCount(dir)) saveBrokerCount(dir, brokers);
    await createTopics(layout, topics);
    endOfStart();
    if (!isStopping) console.log(banner(layout, services.pidOf, dir, topics[0]?.name));
    await stopped;
  }

  try {
    await Promise.race([start(), stopped, services.allEnded ?? stopped]);
  } finally {
    isStopping = true;
    await services.stop();
  }
  process.exit(0);
}

/** Until `endOfStart` is called, a warning that every service gives is shown once. */
function logPrinter(): { printLine: LineListener; endOfStart(): void } {
  let shown: Set<string> | undefined = new Set();
  return {
    printLine(name, line) {
      const text = readable(line);
      if (shown?.has(text)) return;
      if (text.startsWith('warn: ')) shown?.add(text);
      console.error(`${name} ${text}`);
    },
    endOfStart() {
      shown = undefined;
    },
  };
}

async function createTopics({ connection }: ClusterLayout, topics: readonly NewTopic[]): Promise<void> {
  for (const [index, { name, partitions }] of (await ensureTopics(connection, topics)).entries()) {
    const wanted = topics[index]?.partitions ?? partitions.length;
    if (wanted === partitions.length) continue;
    console.error(
      `warn: Topic ${name} exists with a partition count of ${partitions.length}, not ${wanted}. "highwater topics --alter" adds partitions.`,
    );
  }
}
