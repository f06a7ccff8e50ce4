import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Metadata } from '@highwater/protocol/kafka';
import { reservePorts } from '@highwater/supervisor';
import { WireClient } from '../../support/kafka-wire.ts';
import { QUICK_JVM } from './java.ts';
import { kafkaToolArguments, runKafkaTool } from './kafka.ts';

const START_TIMEOUT_MS = 180_000;
const KEPT_LOG_CHARACTERS = 20_000;

export interface KafkaClusterOptions {
  brokers?: number;
  /** Added to each `server.properties`. */
  config?: Record<string, string | number | boolean>;
  /** The default starts quickly and runs slowly. */
  jvm?: string[];
  /** Passwords by name. It adds a listener with SASL PLAIN, and ACLs that the other listener is exempt from. */
  users?: Record<string, string>;
}

export type KafkaCluster = Awaited<ReturnType<typeof startKafka>>;

/** Starts Apache Kafka on loopback in a temporary folder. Brokers are 1…n, and each is also a controller. */
export async function startKafka({
  brokers = 1,
  config = {},
  jvm = QUICK_JVM,
  users,
}: KafkaClusterOptions = {}) {
  const { ports, release } = await reservePorts(brokers * 3);
  const dir = mkdtempSync(join(tmpdir(), 'apache-kafka-'));
  const ids = Array.from({ length: brokers }, (_, index) => index + 1);
  const addressOf = (id: number) => `127.0.0.1:${ports[id - 1]}`;
  const controllerOf = (id: number) => `127.0.0.1:${ports[brokers + id - 1]}`;
  const saslAddressOf = (id: number) => `127.0.0.1:${ports[2 * brokers + id - 1]}`;
  const logDirOf = (id: number) => join(dir, `broker-${id}`);
  const propertiesOf = (id: number) => join(dir, `server-${id}.properties`);
  const running = new Map<number, ChildProcess>();
  const clusterId = `c${randomBytes(16).toString('base64url').slice(1)}`;
  let log = '';

  function format(id: number) {
    const properties = {
      'process.roles': 'broker,controller',
      'node.id': id,
      listeners: `PLAINTEXT://${addressOf(id)},CONTROLLER://${controllerOf(id)}`,
      'controller.listener.names': 'CONTROLLER',
      'controller.quorum.voters': ids.map((voter) => `${voter}@${controllerOf(voter)}`).join(),
      'log.dirs': logDirOf(id),
      'offsets.topic.num.partitions': brokers,
      'offsets.topic.replication.factor': Math.min(brokers, 3),
      'transaction.state.log.num.partitions': brokers,
      'transaction.state.log.replication.factor': Math.min(brokers, 3),
      'transaction.state.log.min.isr': Math.min(brokers, 2),
      ...(brokers < 3 && {
        'share.coordinator.state.topic.num.partitions': brokers,
        'share.coordinator.state.topic.replication.factor': brokers,
        'share.coordinator.state.topic.min.isr': brokers,
      }),
      'group.initial.rebalance.delay.ms': 0,
      'log.cleaner.dedupe.buffer.size': 2 ** 22,
      ...config,
    };
    if (users) {
      const passwords = Object.entries(users).map(([name, password]) => `user_${name}="${password}"`);
      Object.assign(properties, {
        listeners: `${properties.listeners},SASL_PLAINTEXT://${saslAddressOf(id)}`,
        'listener.security.protocol.map':
          'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT',
        'sasl.enabled.mechanisms': 'PLAIN',
        'listener.name.sasl_plaintext.plain.sasl.jaas.config': `org.apache.kafka.common.security.plain.PlainLoginModule required ${passwords.join(' ')};`,
        'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
        'super.users': 'User:ANONYMOUS',
      });
    }
    const lines = Object.entries(properties).map(([key, value]) => `${key}=${value}\n`);
    writeFileSync(propertiesOf(id), lines.join(''));
    return runKafkaTool('kafka-storage', ['format', '-t', clusterId, '-c', propertiesOf(id)]);
  }

  async function start(id: number) {
    const child = spawn('java', await kafkaToolArguments('kafka-server-start', [propertiesOf(id)], jvm));
    running.set(id, child);
    child.on('exit', () => running.delete(id));
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text) => (log = (log + text).slice(-KEPT_LOG_CHARACTERS)));
    }
    const deadline = Date.now() + START_TIMEOUT_MS;
    while ((await countBrokers(addressOf(id))) < running.size) {
      if (!running.has(id) || Date.now() > deadline) throw new Error(`Kafka ${id} did not start:\n${log}`);
      await setTimeout(200);
    }
  }

  async function kill(id: number, signal: NodeJS.Signals = 'SIGKILL') {
    const child = running.get(id);
    if (child?.kill(signal)) await once(child, 'exit');
  }

  function abandon() {
    for (const child of running.values()) child.kill('SIGKILL');
    rmSync(dir, { recursive: true, force: true, maxRetries: 10 });
    release();
    process.off('exit', abandon);
  }

  async function stop() {
    await Promise.all(ids.map((id) => kill(id)));
    abandon();
  }

  process.on('exit', abandon);
  try {
    await Promise.all(ids.map(format));
    await Promise.all(ids.map(start));
  } catch (error) {
    await stop();
    throw error;
  }
  return {
    bootstrap: ids.map(addressOf).join(),
    saslAddressOf,
    logDirOf,
    pidOf: (id: number) => running.get(id)?.pid,
    kill,
    restart: (id: number) => kill(id).then(() => start(id)),
    stop,
    [Symbol.asyncDispose]: stop,
  };
}

async function countBrokers(address: string) {
  try {
    using client = await WireClient.connect(address);
    return (await client.call(Metadata, 12, { topics: [] })).brokers.length;
  } catch {
    return 0;
  }
}
