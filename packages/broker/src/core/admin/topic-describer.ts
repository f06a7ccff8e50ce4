import {
  brokersOf,
  changesOfMove,
  hostsOf,
  type PartitionState,
  type TopicRecord,
} from '@highwater/metadata';
import type { PartitionDescription, ReplicaDescription, TopicDescription } from '@highwater/protocol';
import { DescribeReplicas, type PartitionKey, partitionKey, type ReplicaReport } from '@highwater/rpc';
import { getOrInsert } from '@highwater/runtime';
import type { HealthContext } from '../monitoring/cluster-health.ts';

const REPORT_TIMEOUT_MS = 2000;

/** What each broker has reported about its replica of one partition. */
export type Reports = (brokerId: number) => ReplicaReport | undefined;

/** Describes a topic from the metadata and from what its replicas say of themselves. */
export async function describeTopic(context: HealthContext, topic: TopicRecord): Promise<TopicDescription> {
  const states = [...context.metadata.image.partitionsOf(topic)].sort(([a], [b]) => a - b);
  const reports = await gatherReports(
    context,
    states.map(([partition, state]) => [partitionKey(topic.id, partition), hostsOf(state)]),
  );
  const partitions = states.map(([partition, state]) =>
    describePartition(context, partition, state, reports(partitionKey(topic.id, partition))),
  );
  return { name: topic.name, id: topic.id, config: { ...topic.config }, partitions };
}

/** Asks each running broker once, about all of its partitions. */
export async function gatherReports(
  context: HealthContext,
  wanted: readonly (readonly [PartitionKey, readonly number[]])[],
): Promise<(key: PartitionKey) => Reports> {
  const keysByBroker = new Map<number, PartitionKey[]>();
  for (const [key, brokers] of wanted)
    for (const id of brokers.filter(context.health.isUp)) getOrInsert(keysByBroker, id, () => []).push(key);
  const answers = Array.from(keysByBroker, async ([id, keys]) => [id, await ask(context, id, keys)] as const);
  const reports = new Map(await Promise.all(answers));
  return (key) => (id) => reports.get(id)?.get(key);
}

/** Answers `DescribeReplicas`. */
export function reportReplicas({ replicas }: HealthContext, keys: readonly PartitionKey[]): ReplicaReport[] {
  return keys.flatMap((key) => replicas.get(key)?.report() ?? []);
}

/** A broker that does not answer only leaves gaps, since a description is needed most when brokers fail. */
async function ask(
  context: HealthContext,
  brokerId: number,
  keys: readonly PartitionKey[],
): Promise<Map<PartitionKey, ReplicaReport>> {
  const { replicas } =
    brokerId === context.brokerId
      ? { replicas: reportReplicas(context, keys) }
      : await context.router
          .call(brokerId, DescribeReplicas, { keys }, { timeoutMs: REPORT_TIMEOUT_MS })
          .catch(() => ({ replicas: [] }));
  return new Map(replicas.map((report) => [report.key, report]));
}

function describePartition(
  { health, metadata }: HealthContext,
  partition: number,
  state: PartitionState,
  reports: Reports,
): PartitionDescription {
  const { isUp } = health;
  const isr = state.isr.filter(isUp);
  const leading = state.leader === null ? undefined : reports(state.leader)?.leading;
  const describeReplica = (broker: number): ReplicaDescription => {
    const follower = leading?.followers.find((candidate) => candidate.broker === broker);
    const endOffset = (broker === state.leader ? leading?.endOffset : follower?.endOffset) ?? null;
    if (isr.includes(broker)) return { broker, endOffset, inSync: true };
    let reason = reports(broker)?.fault;
    if (!isUp(broker)) reason = 'Its broker is down.';
    else if (!hostsOf(state).includes(broker)) reason = 'It is being added, and waits for its turn to copy.';
    else if (!leading || !follower) reason ??= 'There is no leader to catch up with.';
    else if (endOffset === null) reason ??= 'It is not fetching from the leader.';
    else if (!state.replicas.includes(broker))
      reason ??= `It is being added, and has ${leading.endOffset - endOffset} records left to copy.`;
    else if (endOffset === leading.endOffset && metadata.image.isOnNewDisk(state, broker))
      reason ??= 'It has refilled a new disk, and joins once the other replicas are up.';
    else
      reason ??= `It is ${leading.endOffset - endOffset} records behind, and last caught up ${follower.sinceCaughtUpMs} ms ago.`;
    return { broker, endOffset, inSync: false, reason };
  };
  const offline = health.whyOffline(state);
  const writesBlocked = !offline && health.whyWritesAreBlocked(state);
  return {
    partition,
    leader: state.leader !== null && isUp(state.leader) ? state.leader : null,
    leaderEpoch: state.leader_epoch,
    replicas: brokersOf(state),
    isr,
    eligible: [...state.eligible],
    // A raised minimum counts once the leader has heard of it.
    minInsyncReplicas: Math.min(state.min_isr, leading?.minIsr ?? state.min_isr),
    startOffset: leading?.startOffset ?? null,
    highWatermark: leading?.highWatermark ?? null,
    lastStableOffset: leading?.lastStableOffset ?? null,
    endOffset: leading?.endOffset ?? null,
    replicaStates: brokersOf(state).map(describeReplica),
    ...(state.move && { move: changesOfMove(state) }),
    ...(offline && { offline }),
    ...(writesBlocked && { writesBlocked }),
    ...(state.unclean_epoch !== undefined && { uncleanLeaderEpoch: state.unclean_epoch }),
  };
}
