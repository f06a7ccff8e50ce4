import { enforcesSchema } from '@highwater/config';
import { BATCH_HEADER_BYTES, type BatchFault } from '@highwater/protocol';
import type { Produce, RequestOf } from '@highwater/protocol/kafka';
import type { RequestContext } from './handler.ts';

/** Each batch that was checked against its topic's schema, with its fault if it has one. */
export type SchemaFaults = ReadonlyMap<Buffer, BatchFault | undefined>;

/** Checks a request's batches for topics that enforce a schema, all at once. Returns undefined if there are none. */
export function checkSchemas(
  { topicData, timeoutMs }: RequestOf<typeof Produce>,
  { broker, topics, clock, config }: RequestContext,
): Promise<SchemaFaults> | undefined {
  let checks: Promise<[Buffer, BatchFault | undefined]>[] | undefined;
  let givenUp: AbortController | undefined;
  for (const { name, partitionData } of topicData) {
    const topic = topics.byName(name);
    if (!topic || !enforcesSchema(topic)) continue;
    for (const { index, records } of partitionData) {
      if (!records || records.length < BATCH_HEADER_BYTES) continue;
      if (typeof broker.partitions.findLeader(topic, index) === 'string') continue;
      checks ??= [];
      givenUp ??= new AbortController();
      checks.push(
        broker.batchAdmission.whyRefused(name, records, givenUp.signal).then((fault) => [records, fault]),
      );
    }
  }
  if (!checks) return undefined;
  // A request can hold hours of compressed work. The batches that have not begun by its timeout are refused.
  const timer = clock.after(Math.min(timeoutMs, config['request.timeout.ms']), () => givenUp?.abort());
  return Promise.all(checks)
    .then((entries) => new Map(entries))
    .finally(() => timer.cancel());
}
