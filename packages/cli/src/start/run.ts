import { resolve } from 'node:path';
import type { NewTopic } from '@highwater/client';
import { StartupError } from '@highwater/protocol';
import { ensureTopics, Supervisor } from '@highwater/testing/supervisor';
import { stopRequested } from '../signals.ts';
import { banner } from './banner.ts';
import type { StartOptions } from './command.ts';
import { keepRunning } from './keep-running.ts';
import { readable } from './log-line.ts';
import {
  brokersIn,
  checkAdmin,
  checkBrokerCount,
  checkOverrides,
  checkPorts,
  lastBrokerCount,
  lockDirectory,
  saveBrokerCount,
} from './preflight.ts';

const DEFAULT_BROKERS = 3;

export async function runCluster(options: StartOptions): Promise<void> {
  const { port, metadata, topic: topics = [], override: overrides = [] } = options;
  const dir = resolve(options.dir);
  const earlier = brokersIn(dir);
  const brokers = options.brokers ?? (Math.max(earlier, lastBrokerCount(dir)) || DEFAULT_BROKERS);
  const ports = Array.from({ length: brokers }, (_, index) => port + index);
  checkOverrides(overrides);
  await checkPorts(ports);
  lockDirectory(dir);
  checkBrokerCount(dir, earlier, brokers);

  const env = { HIGHWATER_LOG_LEVEL: 'warn', ...process.env };
  const supervisor = new Supervisor({
    dir,
    ports,
    controllers: 1,
    coordinators: 1,
    metadataUrl: metadata,
    overrides,
    env,
  });
  checkAdmin(supervisor.access, topics.length > 0);
  const stopping = new AbortController();
  const stopped = stopRequested();
  // A second signal exits at once, and so must the services.
  process.on('exit', () => void supervisor.kill());
  // A reader that goes away, such as `head`, is no reason to take the cluster down.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

  const endOfStart = relayOutput(supervisor);
  if (options.restart) for (const service of supervisor.services) keepRunning(service, stopping.signal);
  const allDown = options.restart ? [] : [reportDeaths(supervisor, stopping.signal)];

  async function start(): Promise<void> {
    // A store outside the directory may be another cluster's, which would take new broker ids in for good.
    await supervisor.start({ firstBrokers: metadata === undefined ? brokers : Math.max(1, earlier) });
    if (brokers !== lastBrokerCount(dir)) saveBrokerCount(dir, brokers);
    await createTopics(supervisor, topics);
    endOfStart();
    if (!stopping.signal.aborted) console.log(banner(supervisor, dir, topics[0]?.name));
    await stopped;
  }

  try {
    await Promise.race([start(), stopped, ...allDown]);
  } finally {
    stopping.abort();
    await supervisor.stop();
  }
  process.exit(0);
}

/** Until the returned function is called, a warning that every service gives is shown once. */
function relayOutput({ services }: Supervisor): () => void {
  let shown: Set<string> | undefined = new Set();
  for (const service of services) {
    service.on('line', (line) => {
      const text = readable(line);
      if (shown?.has(text)) return;
      if (text.startsWith('warn: ')) shown?.add(text);
      console.error(`${service.spec.name} ${text}`);
    });
  }
  return () => {
    shown = undefined;
  };
}

/** Rejects when no service is left. */
function reportDeaths({ services }: Supervisor, stopping: AbortSignal): Promise<never> {
  return new Promise((_, reject) => {
    for (const service of services) {
      service.on('exit', (how) => {
        if (stopping.aborted) return;
        console.error(`${service.spec.name} ${how}.`);
        if (services.every(({ pid }) => pid === undefined))
          reject(new StartupError('Every service has ended.'));
      });
    }
  });
}

async function createTopics({ connection }: Supervisor, topics: readonly NewTopic[]): Promise<void> {
  for (const [index, { name, partitions }] of (await ensureTopics(connection, topics)).entries()) {
    const wanted = topics[index]?.partitions ?? partitions.length;
    if (wanted === partitions.length) continue;
    console.error(
      `warn: Topic ${name} exists with a partition count of ${partitions.length}, not ${wanted}. "highwater topics --alter" adds partitions.`,
    );
  }
}
