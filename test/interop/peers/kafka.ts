import { execFile } from 'node:child_process';
import { mavenClasspath, QUICK_JVM, QUIET_LOGGING, SLF4J } from './java.ts';

export const KAFKA_VERSION = '4.4.0';

const TOOLS = 'org.apache.kafka.tools';

/** The class that each script in Kafka's `bin` folder runs. */
const MAIN_CLASSES = {
  'kafka-server-start': 'kafka.Kafka',
  'kafka-storage': 'kafka.tools.StorageTool',
  'kafka-acls': `${TOOLS}.AclCommand`,
  'kafka-broker-api-versions': `${TOOLS}.BrokerApiVersionsCommand`,
  'kafka-cluster': `${TOOLS}.ClusterTool`,
  'kafka-configs': `${TOOLS}.ConfigCommand`,
  'kafka-console-consumer': `${TOOLS}.consumer.ConsoleConsumer`,
  'kafka-console-producer': `${TOOLS}.ConsoleProducer`,
  'kafka-console-share-consumer': `${TOOLS}.consumer.ConsoleShareConsumer`,
  'kafka-consumer-groups': `${TOOLS}.consumer.group.ConsumerGroupCommand`,
  'kafka-consumer-perf-test': `${TOOLS}.ConsumerPerformance`,
  'kafka-delete-records': `${TOOLS}.DeleteRecordsCommand`,
  'kafka-dump-log': `${TOOLS}.DumpLogSegments`,
  'kafka-e2e-latency': `${TOOLS}.EndToEndLatency`,
  'kafka-get-offsets': `${TOOLS}.GetOffsetShell`,
  'kafka-groups': `${TOOLS}.GroupsCommand`,
  'kafka-leader-election': `${TOOLS}.LeaderElectionCommand`,
  'kafka-log-dirs': `${TOOLS}.LogDirsCommand`,
  'kafka-producer-perf-test': `${TOOLS}.ProducerPerformance`,
  'kafka-reassign-partitions': `${TOOLS}.reassign.ReassignPartitionsCommand`,
  'kafka-share-consumer-perf-test': `${TOOLS}.ShareConsumerPerformance`,
  'kafka-share-groups': `${TOOLS}.consumer.group.ShareGroupCommand`,
  'kafka-topics': `${TOOLS}.TopicCommand`,
  'kafka-transactions': `${TOOLS}.TransactionsCommand`,
  'kafka-verifiable-consumer': `${TOOLS}.VerifiableConsumer`,
  'kafka-verifiable-producer': `${TOOLS}.VerifiableProducer`,
};

export type KafkaTool = keyof typeof MAIN_CLASSES;

/** Apache Kafka's broker, clients and tools. */
export const kafkaClasspath = () =>
  mavenClasspath('kafka', [
    `org.apache.kafka:kafka_2.13:${KAFKA_VERSION}`,
    `org.apache.kafka:kafka-tools:${KAFKA_VERSION}`,
    ...SLF4J,
  ]);

/** The arguments of `java` that run one of Kafka's scripts. */
export async function kafkaToolArguments(tool: KafkaTool, args: (string | number)[], jvm = QUICK_JVM) {
  return [...jvm, QUIET_LOGGING, '-cp', await kafkaClasspath(), MAIN_CLASSES[tool], ...args.map(String)];
}

/** Runs one of Kafka's scripts to its end, and throws unless it exits with `exitCode`. */
export async function runKafkaTool(
  tool: KafkaTool,
  args: (string | number)[],
  { input = '', jvm = QUICK_JVM, exitCode = 0, timeoutMs = 120_000 } = {},
): Promise<{ stdout: string; stderr: string }> {
  const javaArguments = await kafkaToolArguments(tool, args, jvm);
  const options = { maxBuffer: 2 ** 28, timeout: timeoutMs, killSignal: 'SIGKILL' } as const;
  return new Promise((resolve, reject) => {
    const child = execFile('java', javaArguments, options, (error, stdout, stderr) => {
      const ending = error ? (error.code ?? error.signal) : 0;
      if (ending === exitCode) resolve({ stdout, stderr });
      else reject(new Error(`${tool} ${args.join(' ')} ended with ${ending}:\n${stdout}${stderr}`));
    });
    child.stdin.on('error', () => {}).end(input);
  });
}
