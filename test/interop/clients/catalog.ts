import { readFileSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { build, cached } from '../peers/cache.ts';
import { compileJava, mavenClasspath, QUICK_JVM, QUIET_LOGGING, SLF4J } from '../peers/java.ts';
import { KAFKA_VERSION, kafkaClasspath } from '../peers/kafka.ts';
import { CONFLUENT_KAFKA_VERSION, pythonWith } from '../peers/python.ts';
import type { Driver, RebalanceProtocol } from './driver.ts';
import { kcatDriver } from './kcat-driver.ts';
import { lineDriver } from './line-driver.ts';
import { type ShareDriver, shareDriver } from './share-driver.ts';

const OLDEST_JAVA_VERSION = '2.3.0';
const SPRING_VERSION = '4.2.0';

const source = (path: string) => join(import.meta.dirname, path);
const GO_FILES = ['go.mod', 'go.sum', 'main.go', 'share.go'].map((file) =>
  readFileSync(source(`go/${file}`), 'utf8'),
);

export interface Client {
  name: string;
  /** Absent where the system's package decides. */
  version?: string;
  protocols: RebalanceProtocol[];
  /** Whether its default partitioner is the Java client's. */
  murmur2: boolean;
  start(bootstrap: string): Promise<Driver>;
}

async function onJvm(main: string, jars: Promise<string>, bootstrap: string) {
  const classpath = await compileJava(
    main,
    [source('java/Driver.java'), source(`java/${main}.java`)],
    await jars,
  );
  return lineDriver('java', [...QUICK_JVM, QUIET_LOGGING, '-cp', classpath, main, bootstrap]);
}

const jarsOf = (name: string, coordinate: string) => mavenClasspath(name, [coordinate, ...SLF4J]);

const installPython = () => pythonWith([`confluent-kafka==${CONFLUENT_KAFKA_VERSION}`]);

async function buildGo() {
  const dir = await cached('go', GO_FILES, async (partial) => {
    await cp(source('go'), partial, { recursive: true });
    await build('go', ['build', '-o', 'driver'], partial);
  });
  return join(dir, 'driver');
}

const BOTH: RebalanceProtocol[] = ['eager', 'cooperative'];

export const CLIENTS: Client[] = [
  {
    name: 'Java',
    version: KAFKA_VERSION,
    protocols: BOTH,
    murmur2: true,
    start: (bootstrap) => onJvm('PlainDriver', kafkaClasspath(), bootstrap),
  },
  {
    name: 'Java',
    version: OLDEST_JAVA_VERSION,
    protocols: ['eager'],
    murmur2: true,
    start: (bootstrap) =>
      onJvm(
        'PlainDriver',
        jarsOf('oldest-client', `org.apache.kafka:kafka-clients:${OLDEST_JAVA_VERSION}`),
        bootstrap,
      ),
  },
  {
    name: 'Spring Kafka',
    version: SPRING_VERSION,
    protocols: BOTH,
    murmur2: true,
    start: (bootstrap) =>
      onJvm(
        'SpringDriver',
        jarsOf('spring', `org.springframework.kafka:spring-kafka:${SPRING_VERSION}`),
        bootstrap,
      ),
  },
  { name: 'kcat', protocols: BOTH, murmur2: false, start: async (bootstrap) => kcatDriver(bootstrap) },
  {
    name: 'confluent-kafka',
    version: CONFLUENT_KAFKA_VERSION,
    protocols: BOTH,
    murmur2: false,
    start: async (bootstrap) => lineDriver(await installPython(), [source('python/driver.py'), bootstrap]),
  },
  {
    name: 'franz-go',
    version: /franz-go v(\S+)/.exec(GO_FILES[0])?.[1],
    protocols: BOTH,
    murmur2: true,
    start: async (bootstrap) => lineDriver(await buildGo(), [bootstrap]),
  },
];

/** The clients that have share groups. */
export const SHARE_CLIENTS: Record<string, (bootstrap: string) => Promise<ShareDriver>> = {
  async Java(bootstrap) {
    const classpath = await compileJava(
      'ShareDriver',
      [source('java/ShareDriver.java')],
      await kafkaClasspath(),
    );
    return shareDriver('java', [...QUICK_JVM, QUIET_LOGGING, '-cp', classpath, 'ShareDriver', bootstrap]);
  },
  'franz-go': async (bootstrap) => shareDriver(await buildGo(), [bootstrap]),
  'confluent-kafka': async (bootstrap) =>
    shareDriver(await installPython(), [source('python/share_driver.py'), bootstrap]),
};
