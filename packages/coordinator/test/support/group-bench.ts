import { parseConfig } from '@highwater/config';
import { ClassicGroup } from '../../src/core/groups/classic/classic-group.ts';
import { joinGroup, leaveGroup } from '../../src/core/groups/classic/membership.ts';
import { GroupCoordinator } from '../../src/core/groups/group-coordinator.ts';
import { KafkaOffsets } from '../../src/core/offsets/kafka-offsets.ts';
import { TransactionStateManager } from '../../src/core/transactions/transaction-state-manager.ts';
import { CompactedLog } from './compacted-log.ts';

let commitCount = 0;

export const GROUP = 'workers';
export const SESSION_MS = 10_000;
export const REBALANCE_MS = 30_000;

export const base64 = (text: string) => Buffer.from(text).toString('base64');

/** The coordinator's groups with no network, on a clock that the test moves. */
export class Bench {
  nowMs = 0;
  groups: GroupCoordinator;
  kafkaOffsets: KafkaOffsets;
  readonly #config;
  readonly #log = new CompactedLog();
  #ids = 0;

  constructor(config = {}) {
    this.#config = parseConfig('coordinator', { 'metadata.url': 'file:unused', ...config }).config;
    this.failOver();
  }

  get writes() {
    return this.#log.nextOffset;
  }

  get state() {
    return this.groups.context.state;
  }

  get stored() {
    return this.state.groups.get(GROUP);
  }

  get current() {
    return this.stored?.record.kafka ?? { state: 'Empty', generation: 0 };
  }

  get memberIds() {
    return [...(this.stored?.classicMembers.keys() ?? [])].sort();
  }

  get group() {
    return this.groups.getOfType(ClassicGroup, GROUP);
  }

  newId = () => `id-${++this.#ids}`;

  failOver() {
    const context = {
      ...this.#log.takeOver(),
      config: this.#config,
      topicNamed: (name) => ({ name, id: name }),
      isShareGroupQueue: (name) => name === 'queue',
      clock: { monotonicMs: () => this.nowMs, wallMs: () => this.nowMs },
      random: { id: this.newId },
    };
    this.groups = new GroupCoordinator(context, new TransactionStateManager(context, undefined));
    this.kafkaOffsets = new KafkaOffsets(this.groups);
  }

  pass(durationMs: number) {
    this.nowMs += durationMs;
    this.groups.expireMembers();
  }
}

/** One client. Each method is one request, and returns the answer, with a thrown refusal as `error`. */
export class Client {
  memberId = '';
  generation = -1;
  lastJoin;
  /** The answer to its last join, once there is one. */
  joined;
  readonly instanceId: string | null;
  readonly #bench: Bench;
  readonly #options;

  constructor(bench: Bench, { instanceId = null, ...options } = {}) {
    this.#bench = bench;
    this.instanceId = instanceId;
    this.#options = options;
  }

  get identity() {
    return {
      group: GROUP,
      generation: this.generation,
      memberId: this.memberId,
      instanceId: this.instanceId,
    };
  }

  join({ protocols = [['range', '']], ...options } = {}) {
    const timeouts = { sessionTimeoutMs: SESSION_MS, rebalanceTimeoutMs: REBALANCE_MS };
    this.lastJoin = {
      ...this.identity,
      memberId: this.memberId || this.#bench.newId(),
      isNew: this.memberId === '',
      joinId: this.#bench.newId(),
      mustConfirmId: false,
      canSkipAssignment: true,
      protocolType: 'consumer',
      settings: { clientId: 'c', host: 'h', ...timeouts, protocols },
      ...this.#options,
      ...options,
    };
    return this.#note(attempt(() => joinGroup(this.#bench.groups, this.lastJoin)));
  }

  awaitJoin() {
    return this.#note(this.#bench.group?.answerJoin(this.lastJoin) ?? { error: 'UNKNOWN_MEMBER_ID' });
  }

  /** As leader, it gives each member a text that names the member and the generation. */
  sync() {
    const assignments = (this.joined?.members ?? []).map(({ memberId, instanceId }) => [
      memberId,
      base64(`${instanceId ?? memberId}@${this.generation}`),
    ]);
    const request = { ...this.identity, protocolType: null, protocolName: null, assignments };
    return attempt(() => this.#bench.group?.sync(request) ?? { error: 'UNKNOWN_MEMBER_ID' });
  }

  heartbeat() {
    return this.#bench.group?.heartbeat(this.identity) ?? 'UNKNOWN_MEMBER_ID';
  }

  commit(offset: number, metadata?: string) {
    const offsets = [['topic/0', { offset, metadata }]];
    const sequence = { connection: 'bench', number: ++commitCount };
    const answer = attempt(() => this.#bench.kafkaOffsets.commit({ ...this.identity, offsets, sequence }));
    return answer.error ?? answer.errors[0];
  }

  leave() {
    return leaveGroup(this.#bench.groups, GROUP, [this.identity]).errors[0];
  }

  #note(answer) {
    this.joined = answer.generation === undefined ? undefined : answer;
    if (this.joined) this.generation = answer.generation;
    if (this.joined || answer.error === 'MEMBER_ID_REQUIRED') this.memberId = this.lastJoin.memberId;
    if (answer.error === 'UNKNOWN_MEMBER_ID') this.memberId = '';
    return answer;
  }
}

export function attempt(request) {
  try {
    return request();
  } catch (error) {
    if (!error.code) throw error;
    return { error: error.code };
  }
}

/** The first client leads. */
export function stabilize(...clients: Client[]) {
  clients[0].join();
  for (const client of [...clients.slice(1), clients[0]]) client.join();
  for (const client of clients) client.awaitJoin();
  for (const client of clients) client.sync();
}
