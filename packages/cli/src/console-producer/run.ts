import { addAbortSignal } from 'node:stream';
import { Admin, DeliveryError, Producer, serializers } from '@highwater/client';
import { HighwaterError } from '@highwater/protocol';
import { stopRequested } from '../signals.ts';
import { badLine, type Line, readLines } from './lines.ts';
import type { ConsoleProducerOptions, LineProperties } from './options.ts';

const MAX_REQUEST_BYTES = 8 * 1024 * 1024;

export async function runConsoleProducer(options: ConsoleProducerOptions): Promise<void> {
  const { connection, topic, property = {}, producerProperty: given = {} } = options;
  const maxRequestSize = given['max.request.size'] ?? MAX_REQUEST_BYTES;
  await using producer = new Producer<string>({
    ...connection,
    acks: given.acks,
    lingerMs: given['linger.ms'],
    batchSize: given['batch.size'],
    maxRequestSize,
    bufferMemory: given['buffer.memory'],
    deliveryTimeoutMs: given['delivery.timeout.ms'],
    clientId: given['client.id'] ?? 'console-producer',
    valueSerializer: serializers.text,
    onWarning: ({ message }) => console.error(`warning: ${message}`),
  });
  // This call fails early for a wrong address, which the producer would treat as an outage and wait for.
  await using admin = new Admin(connection);
  await admin.describeCluster();

  const stop = new AbortController();
  void stopRequested().then(() => stop.abort());
  const prompt = (): void => void (process.stdin.isTTY && process.stderr.write('>'));
  const faults: HighwaterError[] = [];
  let [lastLine, acknowledged] = [0, 0];
  try {
    prompt();
    for await (const line of readLines(addAbortSignal(stop.signal, process.stdin), maxRequestSize)) {
      await producer.ready();
      if (stop.signal.aborted) break;
      producer.send({ topic, ...parseLine(line, property) }).then(
        () => acknowledged++,
        (error: HighwaterError) => {
          const outcome =
            error instanceof DeliveryError && error.maybeStored ? 'may or may not be' : 'is not';
          faults.push(badLine(line.number, `${outcome} stored. ${error.message}`));
          stop.abort();
        },
      );
      lastLine = line.number;
      prompt();
    }
  } catch (error) {
    if (error instanceof HighwaterError) faults.push(error);
    else if (!stop.signal.aborted) throw error;
  }
  const wasCutShort = stop.signal.aborted && !process.stdin.isTTY;
  await producer.close();

  const summary = `Lines were sent up to line ${lastLine}, and ${acknowledged} acknowledged.`;
  if (faults[0]) throw new HighwaterError(faults[0].code, `${faults[0].message} ${summary}`);
  if (wasCutShort) {
    console.error(`Stopped before the end of the input. ${summary}`);
    process.exitCode = 130;
  }
}

function parseLine(
  { number, text }: Line,
  properties: LineProperties,
): { key?: string | null; value: string | null } {
  const orNull = (part: string): string | null => (part === properties['null.marker'] ? null : part);
  if (!properties['parse.key']) return { value: orNull(text) };
  const separator = properties['key.separator'] ?? '\t';
  const at = text.indexOf(separator);
  if (at >= 0) return { key: orNull(text.slice(0, at)), value: orNull(text.slice(at + separator.length)) };
  if (properties['ignore.error']) return { value: orNull(text) };
  throw badLine(
    number,
    `has no key separator ${JSON.stringify(separator)}. Set --property key.separator, or ignore.error=true.`,
  );
}
