import type {
  ClusterDescription,
  MoveDescription,
  TopicDescription,
  TopicSummary,
} from '@highwater/protocol/http';
import { createContext, type VNode } from 'preact';
import { useContext, useState } from 'preact/hooks';
import { describeCluster, describeTopic, listMoves, listTopics } from '../api/endpoints.ts';
import { LagLog } from '../groups/lag-log.ts';
import { diagnose, type Finding } from '../health/diagnose.ts';
import { countTroubles } from '../health/status.ts';
import { type Polled, usePolled } from '../state/polled.ts';
import { type Traffic, useTraffic } from '../traffic/use-traffic.ts';
import type { Parent, Status } from '../ui/basics.tsx';

/** The topic whose one partition holds the coordinator's state. */
export const COORDINATOR_TOPIC = '__coordinator';

/** The polled state of the cluster, which all pages share. It is dropped on signing out. */
interface ClusterState {
  readonly cluster: Polled<ClusterDescription>;
  readonly topics: Polled<TopicSummary[]>;
  readonly internal: Polled<TopicDescription>;
  readonly moves: Polled<MoveDescription[]>;
  readonly traffic: Traffic;
  readonly lags: LagLog;
  readonly findings: readonly Finding[];
  readonly health: Status & { readonly kind: 'checking' | 'unknown' | 'limited' | 'troubled' | 'healthy' };
}

const Context = createContext<ClusterState | undefined>(undefined);

export function useCluster(): ClusterState {
  return useContext(Context) as ClusterState;
}

export function ClusterProvider({ children }: Parent): VNode {
  const cluster = usePolled(describeCluster);
  const topics = usePolled(listTopics);
  const internal = usePolled((signal) => describeTopic(COORDINATOR_TOPIC, signal));
  const moves = usePolled(listMoves);
  const traffic = useTraffic();
  const [lags] = useState(() => new LagLog());
  const findings = diagnose({
    cluster: cluster.data,
    topics: topics.data,
    moves: moves.data,
    internal: internal.data && { name: COORDINATOR_TOPIC, ...countTroubles(internal.data.partitions) },
  });
  const health = healthOf([cluster, topics], internal, findings);
  const state = { cluster, topics, internal, moves, traffic, lags, findings, health };
  return <Context.Provider value={state}>{children}</Context.Provider>;
}

/** The cluster is called healthy only if every source has answered, and none has failed since. */
function healthOf(
  sources: readonly Polled<unknown>[],
  internal: Polled<unknown>,
  findings: readonly Finding[],
): ClusterState['health'] {
  if (sources.some(({ error }) => error && !error.forbidden))
    return { kind: 'unknown', tone: 'bad', label: 'Unknown' };
  if (findings.some(({ tone }) => tone === 'bad'))
    return { kind: 'troubled', tone: 'bad', label: 'Unhealthy' };
  if (findings.length > 0) return { kind: 'troubled', tone: 'warn', label: 'Degraded' };
  const all = [...sources, internal];
  if (all.some(({ data, error }) => (error ? !error.forbidden : !data)))
    return { kind: 'checking', label: 'Checking' };
  if (all.some(({ error }) => error?.forbidden))
    return { kind: 'limited', tone: 'info', label: 'Limited view' };
  return { kind: 'healthy', tone: 'good', label: 'Healthy' };
}
