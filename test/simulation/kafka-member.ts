import { ConsumerSubscription } from '@highwater/protocol/kafka';
import { CommitOffsets, HeartbeatKafkaMember, LeaveKafkaGroup } from '@highwater/rpc';
import { CommitOrder } from '../../packages/broker/src/kafka/groups/commit-order.ts';
import { joinGroup, syncGroup } from '../../packages/broker/src/kafka/groups/membership.ts';
import type { SimulatedCluster } from './cluster.ts';

/** A Kafka client in the group `workers`. Its methods send one request each, and do not run the simulation. */
export class SimulatedKafkaMember {
  memberId = '';
  generation = -1;
  via = 1;
  readonly #cluster: SimulatedCluster;
  readonly #name: string;
  readonly #options;
  readonly #commitOrder: CommitOrder;
  #members = [];

  constructor(cluster: SimulatedCluster, name: string, options = {}) {
    this.#cluster = cluster;
    this.#name = name;
    this.#commitOrder = new CommitOrder(cluster.random);
    this.#options = { version: 9, groupInstanceId: null, metadata: Buffer.from(name), ...options };
  }

  async join() {
    const { groupInstanceId, metadata, topics } = this.#options;
    const answer = await this.#ask(joinGroup, {
      groupId: 'workers',
      memberId: this.memberId,
      groupInstanceId,
      sessionTimeoutMs: 6000,
      rebalanceTimeoutMs: 60_000,
      protocolType: topics ? 'consumer' : 'connect',
      protocols: [{ name: 'own', metadata: topics ? ConsumerSubscription.encode({ topics }) : metadata }],
    });
    this.memberId = answer.memberId;
    if (answer.error === 'MEMBER_ID_REQUIRED') return this.join();
    this.generation = answer.generation;
    this.#members = answer.members;
    return answer;
  }

  /** As leader, it assigns each member its own metadata. Resolves to the assignment as text, or the error. */
  async sync() {
    const answer = await this.#ask(syncGroup, {
      groupId: 'workers',
      generationId: this.generation,
      memberId: this.memberId,
      groupInstanceId: this.#options.groupInstanceId,
      protocolType: this.#options.topics ? 'consumer' : 'connect',
      protocolName: 'own',
      assignments: this.#members.map(({ memberId, metadata }) => ({
        memberId,
        assignment: Buffer.from(metadata, 'base64'),
      })),
    });
    return answer.error ?? Buffer.from(answer.assignment, 'base64').toString();
  }

  async heartbeat() {
    return (await this.#call(HeartbeatKafkaMember)).error;
  }

  leave() {
    return this.#call(LeaveKafkaGroup, { members: [{ memberId: this.memberId, instanceId: null }] });
  }

  async commit(key, offset: number) {
    const answer = await this.#call(CommitOffsets, {
      offsets: [[key, { offset }]],
      sequence: this.#commitOrder.next(),
    });
    return answer.error ?? answer.errors[0];
  }

  #call(route, more = {}) {
    const { memberId, generation } = this;
    const request = {
      group: 'workers',
      memberId,
      generation,
      instanceId: this.#options.groupInstanceId,
      ...more,
    };
    return this.#cluster.ask(this.via, ({ coordinator }) => coordinator.call(route, request));
  }

  #ask(send, request) {
    const caller = {
      random: this.#cluster.random,
      clientId: this.#name,
      clientHost: 'test',
      version: this.#options.version,
    };
    return this.#cluster.ask(this.via, (broker) => send(request, { ...caller, broker }));
  }
}
