import fc from 'fast-check';
import { expect, test } from 'vitest';
import { joinGroup } from '../src/core/groups/classic/membership.ts';
import { attempt, Bench, base64, Client, REBALANCE_MS, SESSION_MS } from './support/group-bench.ts';

const KINDS = [
  {},
  { mustConfirmId: true },
  { instanceId: 'a' },
  { instanceId: 'b', canSkipAssignment: false },
];
const OFFERS = [['range'], ['sticky', 'range'], ['range', 'sticky'], ['sticky']];

const step = fc.record({
  action: fc.oneof(
    { weight: 5, arbitrary: fc.constant('behave') },
    {
      weight: 4,
      arbitrary: fc.constantFrom('join', 'sync', 'commit', 'leave', 'restart', 'replay', 'pass', 'fail'),
    },
  ),
  who: fc.nat(KINDS.length - 1),
  pick: fc.nat(1000),
});

/** Clients that act in any order, and what must hold of every answer that they get. */
class Run {
  readonly bench: Bench;
  readonly clients: Client[];
  readonly #parked = new Set<Client>();
  readonly #sentJoins = [];
  readonly #protocols = new Map<number, string>();
  #commits = 0;

  constructor(delayMs: number) {
    this.bench = new Bench({ 'group.max.size': '4', 'group.initial.rebalance.delay.ms': `${delayMs}` });
    this.clients = KINDS.map((kind) => new Client(this.bench, kind));
  }

  act({ action, who, pick }) {
    const { bench } = this;
    const client = this.clients[who];
    const before = bench.current.generation;
    if (action === 'behave') this.behave(client);
    else if (action === 'join') this.#join(client, OFFERS[pick % OFFERS.length]);
    else if (action === 'sync') this.#sync(client);
    else if (action === 'commit') this.#commit(client);
    else if (action === 'leave') client.leave();
    else if (action === 'restart') this.clients[who] = new Client(bench, KINDS[who]);
    else if (action === 'pass') bench.pass(pick * 20);
    else if (action === 'fail') this.#failOver();
    else if (this.#sentJoins.length > 0)
      attempt(() => joinGroup(bench.groups, this.#sentJoins[pick % this.#sentJoins.length]));
    expect(bench.current.generation).toBeGreaterThanOrEqual(before);
    this.#checkGroup();
  }

  /** What a real client would do next. */
  behave(client: Client) {
    if (this.#parked.has(client)) return this.#noteJoin(client, client.awaitJoin());
    const error = client.joined ? this.#sync(client).error : 'REBALANCE_IN_PROGRESS';
    if (error === 'FENCED_INSTANCE_ID') client.memberId = '';
    if (error) this.#join(client, ['range', 'sticky']);
  }

  #join(client: Client, names: string[]) {
    const { bench } = this;
    const answer = client.join({ protocols: names.map((name) => [name, base64(name)]) });
    this.#sentJoins.push(client.lastJoin);
    const { writes } = bench;
    expect(attempt(() => joinGroup(bench.groups, client.lastJoin))).toEqual(answer);
    expect(bench.writes).toBe(writes);
    this.#noteJoin(client, answer);
  }

  #noteJoin(client: Client, answer) {
    if (answer.parked) this.#parked.add(client);
    else this.#parked.delete(client);
    if (!client.joined) return;
    const { generation, protocolName, leader, members } = answer;
    expect(this.#protocols.get(generation) ?? protocolName).toBe(protocolName);
    this.#protocols.set(generation, protocolName);
    expect(members.length > 0).toBe(leader === client.memberId);
  }

  #sync(client: Client) {
    // A leader assigns only to the members that its join told it of.
    if (!client.joined) return {};
    const answer = client.sync();
    if (answer.assignment !== undefined)
      expect(answer.assignment).toBe(base64(`${client.instanceId ?? client.memberId}@${client.generation}`));
    return answer;
  }

  #commit(client: Client) {
    const { state, generation } = this.bench.current;
    const isCurrent = this.bench.memberIds.includes(client.memberId) && client.generation === generation;
    const isAllowed =
      state === 'Empty' ? client.generation < 0 : isCurrent && state !== 'CompletingRebalance';
    expect(client.commit(++this.#commits) === 'NONE').toBe(isAllowed);
    expect(this.bench.stored?.offsets.get('topic/0')?.offset === this.#commits).toBe(isAllowed);
  }

  #failOver() {
    const before = this.bench.state;
    this.bench.failOver();
    expect(this.bench.state).toEqual(before);
  }

  #checkGroup() {
    const { current, stored } = this.bench;
    const members = [...(stored?.classicMembers.values() ?? [])];
    const instances = members.flatMap(({ instanceId }) => instanceId ?? []);
    expect(members.length).toBeLessThanOrEqual(4);
    expect(new Set(instances).size).toBe(instances.length);
    expect(members.length === 0).toBe(current.state === 'Empty');
    if (current.state !== 'Stable' && current.state !== 'CompletingRebalance') return;
    expect(this.bench.memberIds).toContain(current.leader);
    for (const { protocols, generation } of members) {
      expect(protocols.map(([name]) => name)).toContain(current.protocolName);
      expect(generation).toBeLessThanOrEqual(current.generation);
    }
  }
}

test('whatever came before, answers agree, live clients settle and silent ones go', () => {
  const history = fc.array(step, { maxLength: 80, size: 'max' });
  const property = fc.property(history, fc.constantFrom(0, 3000), (steps, delayMs) => {
    const run = new Run(delayMs);
    const { bench, clients } = run;
    for (const next of steps) run.act(next);

    for (let elapsedMs = 0; elapsedMs < 3 * REBALANCE_MS; elapsedMs += SESSION_MS / 3) {
      for (const client of [...clients, ...clients]) run.behave(client);
      bench.pass(SESSION_MS / 3);
    }
    expect(bench.current.state).toBe('Stable');
    expect(bench.memberIds).toEqual(clients.map(({ memberId }) => memberId).sort());
    expect(clients.map((client) => client.heartbeat())).toEqual(clients.map(() => 'NONE'));

    bench.pass(SESSION_MS + 1);
    expect(bench.current.state).toBe('Empty');
    expect(bench.state).toMatchObject({ memberCount: 0, metadataBytes: 0 });
  });
  fc.assert(property, { seed: 4, numRuns: 200 });
});
