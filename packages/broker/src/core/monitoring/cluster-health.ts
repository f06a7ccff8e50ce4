import { COORDINATOR_TOPIC, type PartitionState } from '@highwater/metadata';
import {
  type ClusterDescription,
  type PartitionDescription,
  SCHEMA_REGISTRY_TOPIC,
} from '@highwater/protocol';
import type { Peer } from '@highwater/rpc';
import { sleep } from '@highwater/runtime';
import type { ClusterContext } from '../forwarding/context.ts';
import { describeOffline, describeUnrestored } from '../forwarding/outages.ts';
import type { ElectedKind, Membership } from '../membership/membership.ts';
import { ServiceCheck } from './service-check.ts';

const CHECK_INTERVAL_MS = 1000;

/** What descriptions, metrics and the administration of topics are given. */
export interface HealthContext extends ClusterContext {
  readonly health: ClusterHealth;
}

/**
 * The cluster's health as this broker sees it, for descriptions and metrics only. A lease shows only that its holder
 * runs, so the broker asks the controller and the coordinator whether they can work. The metadata shows a dead broker
 * only once a controller has written that, so while none can, the broker asks the other brokers itself.
 */
export class ClusterHealth {
  readonly #context: ClusterContext;
  readonly #membership: Membership;
  /** The checks of other processes, by incarnation. */
  #checks = new Map<string, ServiceCheck>();
  #checksBrokersUntilMs = Number.NEGATIVE_INFINITY;

  constructor(context: ClusterContext, membership: Membership) {
    this.#context = context;
    this.#membership = membership;
  }

  /** Why this broker cannot read the metadata store, or cannot write to it. */
  get storeFault(): string | undefined {
    const outage = this.#membership.isStoreUnreachable ? 'The metadata store cannot be reached.' : undefined;
    return this.#context.store.fault ?? outage;
  }

  get controller(): ClusterDescription['controller'] {
    const { controllerEpoch } = this.#context.metadata.header;
    const active = this.#active('controller');
    return active && active.id === controllerEpoch?.controller
      ? { ...active, epoch: controllerEpoch.epoch }
      : null;
  }

  get coordinator(): ClusterDescription['coordinator'] {
    const active = this.#active('coordinator');
    if (!active) return null;
    // The broker works this out itself, since an idle coordinator does not know that its next append will fail.
    const cause = this.#whyCannotCommit(COORDINATOR_TOPIC);
    return cause ? { ...active, fault: `The coordinator cannot commit. ${cause}` } : active;
  }

  get schemaRegistry(): ClusterDescription['schemaRegistry'] {
    if (!this.#context.metadata.image.topics.has(SCHEMA_REGISTRY_TOPIC)) return undefined;
    const fault = this.#whyCannotCommit(SCHEMA_REGISTRY_TOPIC);
    return fault === undefined ? {} : { fault };
  }

  readonly isUp = (brokerId: number): boolean => {
    const record = this.#context.metadata.image.brokers.get(brokerId);
    const check = record && this.#checks.get(record.incarnation);
    return record?.live === true && !check?.isGone && check?.fault === undefined;
  };

  /** Why the partition has no working leader, if that is so. */
  whyOffline(state: PartitionState): PartitionDescription['offline'] {
    const { leader } = state;
    const frozen = describeUnrestored(this.#context.metadata, state);
    if (frozen) return frozen;
    if (leader === null) return describeOffline(this.#context.metadata.image, state);
    if (this.isUp(leader)) return undefined;
    const reason = `Its leader, broker ${leader}, is down, and no controller has elected another.`;
    return { waitingFor: [leader], reason };
  }

  /** The high watermark waits for every member of the ISR, and only a controller can remove one. */
  whyWritesAreBlocked({ isr }: PartitionState): string | undefined {
    const down = isr.filter((id) => !this.isUp(id));
    if (down.length === 0) return undefined;
    return `Writes wait for broker ${down.join(' and ')}, which no controller has removed from the ISR.`;
  }

  async run(signal: AbortSignal): Promise<void> {
    const context = this.#context;
    while (!signal.aborted) {
      const checkOf = (peer: Peer): ServiceCheck =>
        this.#checks.get(peer.incarnation) ?? new ServiceCheck(context, peer);
      this.#checks = new Map(this.#peersToCheck().map((peer) => [peer.incarnation, checkOf(peer)]));
      for (const check of this.#checks.values()) void check.ask(signal);
      await sleep(context.clock, CHECK_INTERVAL_MS, signal);
    }
  }

  #peersToCheck(): Peer[] {
    const { clock, config, brokerId } = this.#context;
    const nowMs = clock.monotonicMs();
    const { controller } = this;
    // A new controller takes up to a lease period to declare a silent broker down.
    if (!controller || controller.fault || this.storeFault)
      this.#checksBrokersUntilMs = nowMs + CHECK_INTERVAL_MS + config['broker.session.timeout.ms'];
    const brokers = nowMs < this.#checksBrokersUntilMs ? this.#context.metadata.image.brokers.values() : [];
    return [
      ...Object.values(this.#membership.lastActive).map(({ id, address }) => ({ incarnation: id, address })),
      ...[...brokers].filter(({ id, live }) => live && id !== brokerId),
    ];
  }

  /**
   * The active service and its fault. While the store cannot be used, leases say nothing of their holders, so the last
   * known holder counts.
   */
  #active(kind: ElectedKind): { id: string; fault?: string } | undefined {
    const id = this.storeFault ? this.#membership.lastActive[kind]?.id : this.#membership.activeId(kind);
    const check = id === undefined ? undefined : this.#checks.get(id);
    if (id === undefined || check?.isGone) return undefined;
    return check?.fault === undefined ? { id } : { id, fault: check.fault };
  }

  #whyCannotCommit(systemTopic: string): string | undefined {
    const { image } = this.#context.metadata;
    const topic = image.topics.get(systemTopic);
    const state = topic && image.partition(topic, 0);
    if (!state) return undefined;
    const id = { topic: systemTopic, topicId: state.topic_id, partition: 0 };
    return this.#context.router.whyHopeless(id, true)?.message ?? this.whyWritesAreBlocked(state);
  }
}
