import { parseConfig } from '@highwater/config';
import { Groups } from '../../src/core/groups/groups.ts';
import { Ledger } from '../../src/core/groups/ledger.ts';
import { commitOffsets } from '../../src/core/kafka/offsets.ts';
import { CompactedLog } from './compacted-log.ts';

let commitCount = 0;

export const GROUP = 'workers';
export const SESSION_MS = 10_000;
export const REBALANCE_MS = 30_000;

export const base64 = (text: string) => Buffer.from(text).toString('base64');

/** The coordinator's groups with no network, on a clock that the test moves. */
export class Bench {
  nowMs = 0;
  ledger: Ledger;
  groups: Groups;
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

  get stored() {
    return this.ledger.state.groups.get(GROUP);
  }

  get current() {
    return this.stored?.record.kafka ?? { state: 'Empty', generation: 0 };
  }

  get memberIds() {
    return [...(this.stored?.kafkaMembers.keys() ?? [])].sort();
  }

  get group() {
    return this.groups.kafka.occupied(GROUP);
  }

  newId = () => `id-${++this.#ids}`;

  failOver() {
    const { state, writer } = this.#log.takeOver();
    const environment = {
      clock: { monotonicMs: () => this.nowMs, wallMs: () => this.nowMs },
      random: { id: this.newId },
    };
    this.ledger = new Ledger(environment, this.#config, state, writer, (name) => ({ name, id: name }));
    this.groups = new Groups(this.ledger);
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

  get claim() {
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
      ...this.claim,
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
    return this.#note(attempt(() => this.#bench.groups.kafka.join(this.lastJoin)));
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
    const request = { ...this.claim, protocolType: null, protocolName: null, assignments };
    return attempt(() => this.#bench.group?.sync(request) ?? { error: 'UNKNOWN_MEMBER_ID' });
  }

  heartbeat() {
    return this.#bench.group?.heartbeat(this.claim) ?? 'UNKNOWN_MEMBER_ID';
  }

  commit(offset: number, metadata?: string) {
    const { ledger, groups } = this.#bench;
    const offsets = [['topic/0', { offset, metadata }]];
    const turn = { connection: 'bench', number: ++commitCount };
    const answer = attempt(() =>
      commitOffsets(ledger, groups.kafka, { ...this.claim, offsets, sequence: turn }),
    );
    return answer.error ?? answer.errors[0];
  }

  leave() {
    return this.#bench.groups.kafka.leave(GROUP, [this.claim])[0];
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
