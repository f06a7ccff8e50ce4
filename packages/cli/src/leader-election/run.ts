import { type Admin, type ElectionResult, HighwaterError, type TopicPartition } from '@highwater/client';
import {
  COORDINATOR_TOPIC,
  parseStateTopicName,
  SCHEMA_REGISTRY_TOPIC,
  SYSTEM_TOPICS,
} from '@highwater/protocol';
import { reportError } from '../output.ts';
import type { ElectionOptions } from './options.ts';

/** Holds the elections. An error for one partition is reported, and does not stop the others. */
export async function* electAll(admin: Admin, options: ElectionOptions): AsyncIterable<string> {
  const { topic, partition = 0 } = options;
  const targets =
    topic === undefined ? await partitionsNeedingElection(admin, options) : [{ topic, partition }];
  if (targets.length === 0) yield 'No partition needs an election.';
  for (const target of targets) {
    try {
      yield* elect(admin, target, options);
    } catch (error) {
      if (!(error instanceof HighwaterError)) throw error;
      reportError(error.message);
    }
  }
}

async function partitionsNeedingElection(
  admin: Admin,
  { electionType }: ElectionOptions,
): Promise<TopicPartition[]> {
  const targets: TopicPartition[] = [];
  const listed = await admin.listTopics();
  // Internal topics can lose their leaders as others can. A state topic needs no preferred election, since its leaders
  // follow those of its topic.
  const stateTopics =
    electionType === 'unclean' ? listed.flatMap((topic) => topic.unhealthyStateTopics ?? []) : [];
  for (const topic of [...[...listed, ...stateTopics].map(({ name }) => name), ...SYSTEM_TOPICS]) {
    const description = await admin.describeTopic(topic).catch((error: unknown) => {
      if (!(error instanceof HighwaterError) || error.code !== 'UNKNOWN_TOPIC_OR_PARTITION') throw error;
    });
    for (const { partition, leader, replicas, offline } of description?.partitions ?? []) {
      if (electionType === 'unclean' ? offline !== undefined : leader !== replicas[0])
        targets.push({ topic, partition });
    }
  }
  return targets;
}

async function* elect(admin: Admin, target: TopicPartition, options: ElectionOptions): AsyncIterable<string> {
  const { electionType: type, execute } = options;
  const name = `${target.topic}-${target.partition}`;
  let result = await admin.electLeader(target, { type, dryRun: type === 'unclean' });
  if (type === 'unclean' && result.needed) {
    yield* describePlan(target, result);
    if (!execute) {
      yield 'Nothing was changed. Add --execute to hold the election.';
      return;
    }
    result = await admin.electLeader(target, { type, leader: result.leader });
  }
  yield result.needed
    ? `Broker ${result.leader} now leads ${name}.`
    : `${name} needs no election: broker ${result.leader} leads it.`;
}

function* describePlan(
  { topic, partition }: TopicPartition,
  { leader, loss }: ElectionResult,
): Iterable<string> {
  yield `${topic}-${partition} has no leader.`;
  if (!loss) {
    yield `  Broker ${leader} would lead, and holds every acknowledged record.`;
    return;
  }
  const brokers = `broker ${loss.abandoned.join(' and ')}`;
  if (loss.abandoned.length > 0) yield `  It would stop waiting for ${brokers}.`;
  yield `  Broker ${leader} would lead. Its log ends at offset ${loss.fromOffset}.`;
  yield `  Acknowledged records from offset ${loss.fromOffset} on would be lost for good. A broker that returns with them only moves them to set-aside/.`;
  if (topic === COORDINATOR_TOPIC)
    yield "  Those records are groups' committed offsets and idempotency keys, so some work may be repeated.";
  if (topic === SCHEMA_REGISTRY_TOPIC)
    yield '  Those records are schemas. Records that were written with them cannot be read until the schemas are imported again.';
  if (parseStateTopicName(topic))
    yield "  Those records are a queue's locks and settlements, so some jobs may be delivered again.";
}
