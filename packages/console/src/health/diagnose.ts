import type { ClusterDescription, MoveDescription, TopicSummary } from '@highwater/protocol/http';
import { brokerNames, capitalize, plural, sum } from '../format.ts';
import { TROUBLES, type Trouble, type TroubleCounts, worstOf } from './status.ts';

/** One thing that is wrong with the cluster, as the overview shows it. */
export interface Finding {
  readonly id: string;
  /** The tone is `bad` if the fault makes some requests fail. */
  readonly tone: 'bad' | 'warn';
  readonly title: string;
  /** What the fault means for clients, and what to do. */
  readonly text: string;
  readonly topics?: readonly string[];
}

/** What the console knows of the cluster. A part that the user may not see is undefined. */
export interface Evidence {
  readonly cluster?: ClusterDescription | undefined;
  readonly topics?: readonly TopicSummary[] | undefined;
  readonly moves?: readonly MoveDescription[] | undefined;
  /** The coordinator's partition. */
  readonly internal?: (TroubleCounts & { name: string }) | undefined;
}

const PARTITION_TROUBLES = {
  offline: {
    tone: 'bad',
    verbs: ['has no leader', 'have no leader'],
    text: 'Reads and writes there fail. Bring back a broker that is waited for. If none can return, open the partition and force an election, which can lose records.',
  },
  underMinIsr: {
    tone: 'bad',
    verbs: ['has too few replicas in sync', 'have too few replicas in sync'],
    text: 'Writes with acks=all are refused there until enough replicas catch up. What was committed can still be read.',
  },
  underReplicated: {
    tone: 'warn',
    verbs: ['has a replica out of sync', 'have a replica out of sync'],
    text: 'Reads and writes go on, with fewer copies than were asked for. A replica rejoins by itself once it has caught up.',
  },
} as const satisfies Record<Trouble, object>;

const WITHOUT_CONTROLLER =
  'Partitions that have a leader go on serving, but no failed leader is replaced and no topic can change.';

/** What clients notice while a service has no active instance, and while the active one cannot work. */
const SERVICE_EFFECTS = {
  controller: { missing: WITHOUT_CONTROLLER, faulty: WITHOUT_CONTROLLER },
  coordinator: {
    missing:
      'Consumer groups, transactions and writes with an Idempotency-Key wait. Other reads and writes go on.',
    faulty: 'Consumer groups, transactions and writes with an Idempotency-Key fail meanwhile.',
  },
};

/** Lists what is wrong, with likely causes before their effects. */
export function diagnose({ cluster, topics = [], moves = [], internal }: Evidence): Finding[] {
  const stateTopics = topics.flatMap((topic) => topic.unhealthyStateTopics ?? []);
  const all = [...(internal ? [internal] : []), ...topics, ...stateTopics];
  return [
    ...(cluster ? clusterFindings(cluster) : []),
    ...TROUBLES.flatMap((trouble) => partitionFindings(trouble, all)),
    ...moveFindings(moves),
  ];
}

function storeName({ store }: ClusterDescription): string {
  return store.kind === 'redis' ? 'Redis' : 'the embedded store';
}

function* clusterFindings(cluster: ClusterDescription): Generator<Finding> {
  const { store, brokers, controller, coordinator, answeredBy } = cluster;
  if (!store.reachable)
    yield {
      id: 'store',
      tone: 'bad',
      title: `Broker ${answeredBy} cannot use ${storeName(cluster)}`,
      text: `${store.fault} Brokers go on serving with what they last knew. While the controller cannot use it either, no failed leader is replaced and no topic can change.`,
    };
  if (store.restoring)
    yield {
      id: 'restoring',
      tone: 'warn',
      title: 'The metadata is being restored',
      text: `The controller is checking ${storeName(cluster)} against the brokers' copies, since it may have forgotten something. This ends by itself once enough brokers have reported, so start any that are down.`,
    };
  const down = brokers.filter(({ live }) => !live).map(({ id }) => id);
  if (down.length > 0)
    yield {
      id: 'brokers',
      tone: 'warn',
      title: `${capitalize(brokerNames(down))} ${down.length === 1 ? 'is' : 'are'} down`,
      text: 'A broker counts as down when it stops, or loses touch with the cluster. Look at its log, and start it again: it catches up by itself.',
    };
  yield* serviceFindings('controller', controller);
  yield* serviceFindings('coordinator', coordinator);
  if (cluster.schemaRegistry?.fault)
    yield {
      id: 'schema-registry',
      tone: 'bad',
      title: 'The schema registry cannot work',
      text: `${cluster.schemaRegistry.fault} No schema can be registered meanwhile, and a broker that has not loaded the registry cannot serve the topics that enforce a schema.`,
    };
}

function* serviceFindings(
  id: keyof typeof SERVICE_EFFECTS,
  active: { fault?: string } | null,
): Generator<Finding> {
  const { missing, faulty } = SERVICE_EFFECTS[id];
  const advice = `A standby takes over within seconds. If there is none, start a ${id}.`;
  if (!active) yield { id, tone: 'bad', title: `No ${id} is active`, text: `${missing} ${advice}` };
  else if (active.fault)
    yield { id, tone: 'bad', title: `The ${id} cannot work`, text: `${active.fault} ${faulty}` };
}

/** A topic is listed only under its worst trouble. */
function partitionFindings(trouble: Trouble, all: readonly (TroubleCounts & { name: string })[]): Finding[] {
  const topics = all.filter((topic) => worstOf(topic) === trouble);
  if (topics.length === 0) return [];
  const { tone, verbs, text } = PARTITION_TROUBLES[trouble];
  const partitions = sum(topics, (topic) => topic[trouble]);
  const title = `${plural(partitions, 'partition')} ${verbs[partitions === 1 ? 0 : 1]}`;
  return [{ id: trouble, tone, title, text, topics: topics.map(({ name }) => name) }];
}

function moveFindings(moves: readonly MoveDescription[]): Finding[] {
  const blocked = moves.filter((move) => move.blocked !== undefined);
  const [first] = blocked;
  if (!first) return [];
  const title = `${plural(blocked.length, 'move is', 'moves are')} blocked`;
  return [
    {
      id: 'moves',
      tone: 'warn',
      title,
      text: `Partition ${first.partition} of ${first.topic}: ${first.blocked}`,
    },
  ];
}
