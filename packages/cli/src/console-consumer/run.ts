import { Admin, Consumer, deserializers, type PartitionOffset } from '@highwater/client';
import { HighwaterError } from '@highwater/protocol';
import { stopRequested } from '../signals.ts';
import { formatRecords, type RawRecord } from './format.ts';
import type { ConsoleConsumerOptions } from './options.ts';

export async function runConsoleConsumer(options: ConsoleConsumerOptions): Promise<void> {
  const {
    topic,
    consumerProperty: given,
    partition,
    group = partition === undefined ? given['group.id'] : undefined,
    offset,
    maxMessages = Number.POSITIVE_INFINITY,
    timeoutMs,
    property = {},
  } = options;
  await checkSource(options);
  let idle: NodeJS.Timeout | undefined;
  await using consumer = new Consumer<Uint8Array, Uint8Array>({
    ...options.connection,
    clientId: given['client.id'] ?? 'console-consumer',
    isolation: given['isolation.level'],
    group,
    from: options.fromBeginning ? 'earliest' : (given['auto.offset.reset'] ?? 'latest'),
    keyDeserializer: deserializers.bytes,
    valueDeserializer: deserializers.bytes,
    onWarning: ({ message }) => console.error(`warning: ${message}`),
  });
  if (partition === undefined) consumer.subscribe(topic);
  else consumer.assign([{ topic, partition, offset }]);

  void stopRequested().then(() => consumer.stop());
  const awaitMore = (): void => {
    if (timeoutMs !== undefined) idle = setTimeout(() => consumer.stop(), timeoutMs).unref();
  };
  // `print` handles write errors, through each write's callback.
  process.stdout.on('error', () => {});

  let count = 0;
  let timestampType: string | undefined;
  awaitMore();
  for await (const batch of consumer.batches()) {
    clearTimeout(idle);
    const records = batch.slice(0, maxMessages - count);
    // The type is looked up after the first records, because only then is the topic sure to exist.
    timestampType ??= property['print.timestamp'] ? await findTimestampType(options) : '';
    if (!(await print(formatRecords(records, property, timestampType)))) break;
    count += records.length;
    if (count === maxMessages) {
      if (group !== undefined) await consumer.commit(offsetsAfter(records));
      break;
    }
    awaitMore();
  }
  console.error(`Processed a total of ${count} messages`);
}

/** Fails early for a wrong address or partition, which the consumer would treat as an outage and wait for. */
async function checkSource({ connection, topic, partition }: ConsoleConsumerOptions): Promise<void> {
  await using admin = new Admin(connection);
  if (partition === undefined) return void (await admin.describeCluster());
  const { partitions } = await admin.describeTopic(topic);
  if (partition < partitions.length) return;
  throw new HighwaterError(
    'UNKNOWN_TOPIC_OR_PARTITION',
    `Topic "${topic}" has partitions 0 to ${partitions.length - 1}.`,
  );
}

async function findTimestampType({ connection, topic }: ConsoleConsumerOptions): Promise<string> {
  await using admin = new Admin(connection);
  const config = await admin.describeTopicConfig(topic);
  return config.find(({ key }) => key === 'message.timestamp.type')?.value ?? 'CreateTime';
}

/** Resolves to false once the reader has closed the pipe, as `head` does. */
function print(bytes: Buffer): Promise<boolean> {
  return new Promise((resolve, reject) => {
    process.stdout.write(bytes, (error?: NodeJS.ErrnoException | null) => {
      if (error && error.code !== 'EPIPE')
        reject(new HighwaterError('INVALID_REQUEST', `Cannot print: ${error.message}`));
      else resolve(!error);
    });
  });
}

function offsetsAfter(records: readonly RawRecord[]): PartitionOffset[] {
  const last = new Map(records.map((record) => [record.partition, record]));
  return Array.from(last.values(), ({ topic, partition, offset }) => ({
    topic,
    partition,
    offset: offset + 1,
  }));
}
