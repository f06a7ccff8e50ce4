import {
  brokersOf,
  changesOfMove,
  countUnhealthy,
  hostsOf,
  type PartitionCounts,
  type PartitionState,
  type TopicRecord,
} from '@highwater/metadata';
import type { PartitionDescription, ReplicaDescription, TopicDescription } from '@highwater/protocol';
import { DescribeReplicas, type PartitionKey, partitionKey, type ReplicaReport } from '@highwater/rpc';
import type { BrokerContext } from '../context.ts';
import type { Router } from '../forwarding/router.ts';
import type { ClusterHealth } from '../monitoring/cluster-health.ts';
import type { ReplicaManager } from '../partition/replica-manager.ts';

const REPORT_TIMEOUT_MS = 2000;

/** What each broker has reported about its replica of one partition. */
export type Reports = (brokerId: number) => ReplicaReport | undefined;

/** Describes a topic from the metadata and from what its replicas say of themselves. */
export class TopicDescriber {
  readonly #context: BrokerContext;
  readonly #router: Router;
  readonly #replicas: ReplicaManager;
  readonly #health: ClusterHealth;

  constructor(context: BrokerContext, router: Router, replicas: ReplicaManager, health: ClusterHealth) {
    this.#context = context;
    this.#router = router;
    this.#replicas = replicas;
    this.#health = health;
  }

  countUnhealthy(topic: TopicRecord): PartitionCounts {
    return countUnhealthy(this.#router.metadata.image, topic, this.#health.isUp);
  }

  reportLocal(keys: readonly PartitionKey[]): ReplicaReport[] {
    return keys.flatMap((key) => this.#replicas.get(key)?.report() ?? []);
  }

  async describe(topic: TopicRecord): Promise<TopicDescription> {
    const { image } = this.#router.metadata;
    const states = [...image.partitionsOf(topic)].sort(([a], [b]) => a - b);
    const reports = await this.gather(
      states.map(([partition, state]) => [partitionKey(topic.id, partition), hostsOf(state)]),
    );
    const partitions = states.map(([partition, state]) =>
      this.#describePartition(partition, state, reports(partitionKey(topic.id, partition))),
    );
    return { name: topic.name, id: topic.id, config: { ...topic.config }, partitions };
  }

  /** Asks each running broker once, about all of its partitions. */
  async gather(
    wanted: readonly (readonly [PartitionKey, readonly number[]])[],
  ): Promise<(key: PartitionKey) => Reports> {
    const keysByBroker = new Map<number, PartitionKey[]>();
    for (const [key, brokers] of wanted) {
      for (const id of brokers.filter(this.#health.isUp)) {
        if (!keysByBroker.has(id)) keysByBroker.set(id, []);
        keysByBroker.get(id)?.push(key);
      }
    }
    const reports = new Map(
      await Promise.all(
        Array.from(keysByBroker, async ([id, keys]) => [id, await this.#ask(id, keys)] as const),
      ),
    );
    return (key) => (id) => reports.get(id)?.get(key);
  }

  /** A broker that does not answer only leaves gaps, since a description is needed most when brokers fail. */
  async #ask(brokerId: number, keys: readonly PartitionKey[]): Promise<Map<PartitionKey, ReplicaReport>> {
    const { replicas } =
      brokerId === this.#context.brokerId
        ? { replicas: this.reportLocal(keys) }
        : await this.#router
            .call(brokerId, DescribeReplicas, { keys }, { timeoutMs: REPORT_TIMEOUT_MS })
            .catch(() => ({ replicas: [] }));
    return new Map(replicas.map((report) => [report.key, report]));
  }

  #describePartition(partition: number, state: PartitionState, reports: Reports): PartitionDescription {
    const { isUp } = this.#health;
    const isr = state.isr.filter(isUp);
    const leading = state.leader === null ? undefined : reports(state.leader)?.leading;
    const describeReplica = (broker: number): ReplicaDescription => {
      const follower = leading?.followers.find((candidate) => candidate.broker === broker);
      const endOffset = (broker === state.leader ? leading?.endOffset : follower?.endOffset) ?? null;
      if (isr.includes(broker)) return { broker, endOffset, inSync: true };
      let reason = reports(broker)?.fault;
      if (!isUp(broker)) reason = 'Its broker is down.';
      else if (!hostsOf(state).includes(broker))
        reason = 'It is being added, and waits for its turn to copy.';
      else if (!leading || !follower) reason ??= 'There is no leader to catch up with.';
      else if (endOffset === null) reason ??= 'It is not fetching from the leader.';
      else if (!state.replicas.includes(broker))
        reason ??= `It is being added, and has ${leading.endOffset - endOffset} records left to copy.`;
      else if (endOffset === leading.endOffset && this.#router.metadata.image.isOnNewDisk(state, broker))
        reason ??= 'It has refilled a new disk, and joins once the other replicas are up.';
      else
        reason ??= `It is ${leading.endOffset - endOffset} records behind, and last caught up ${follower.sinceCaughtUpMs} ms ago.`;
      return { broker, endOffset, inSync: false, reason };
    };
    const offline = this.#health.whyOffline(state);
    const writesBlocked = !offline && this.#health.whyWritesAreBlocked(state);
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
}
