import type { ClusterDescription, TopicSummary } from '@highwater/protocol/http';
import type { VNode } from 'preact';
import { count, plural, sum } from '../format.ts';
import { COORDINATOR_TOPIC, useCluster } from '../shell/cluster.tsx';
import { href } from '../state/route.ts';
import { flowColumns, TrafficCharts } from '../traffic/charts.tsx';
import { Page, Stat } from '../ui/basics.tsx';
import { Loaded } from '../ui/states.tsx';
import { TableCard } from '../ui/table.tsx';
import { Brokers } from './brokers.tsx';
import { Moves } from './moves.tsx';
import { Verdict } from './verdict.tsx';

const BUSIEST_SHOWN = 5;

export function OverviewPage(): VNode {
  const { cluster, topics } = useCluster();
  const { data } = cluster;
  return (
    <Page
      title="Overview"
      subtitle={data && `Cluster ${data.clusterId}, as broker ${data.answeredBy} sees it`}
    >
      <Verdict />
      <Loaded from={cluster} what="the cluster">
        {(described) => (
          <>
            <Services cluster={described} topics={topics.data} />
            <Moves />
            <TrafficCharts />
            <Brokers cluster={described} />
            <BusiestTopics />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function stateOf(service: { fault?: string } | null): { tone: 'good' | 'bad'; value: string } {
  if (!service) return { tone: 'bad', value: 'None' };
  return service.fault ? { tone: 'bad', value: 'Unavailable' } : { tone: 'good', value: 'Active' };
}

function Services({ cluster, topics }: { cluster: ClusterDescription; topics?: TopicSummary[] }): VNode {
  const { brokers, controller, coordinator, store } = cluster;
  const live = sum(brokers, (broker) => Number(broker.live));
  const partitions = sum(topics ?? [], (topic) => topic.partitionCount);
  const internal = useCluster().internal.data?.partitions[0];
  const storeState = store.restoring ? (['warn', 'Restoring'] as const) : (['good', 'Connected'] as const);
  const [storeTone, storeText] = store.reachable ? storeState : (['bad', 'Unavailable'] as const);
  return (
    <div class="stats">
      <Stat
        label="Brokers"
        tone={live === brokers.length ? 'good' : 'warn'}
        value={`${live} of ${brokers.length} up`}
      >
        {topics && `${plural(topics.length, 'topic')}, ${plural(partitions, 'partition')}`}
      </Stat>
      <Stat label="Controller" {...stateOf(controller)}>
        <span title={controller?.id}>
          {controller ? `Epoch ${count(controller.epoch)}` : 'No leaders are elected'}
        </span>
      </Stat>
      <Stat label="Coordinator" {...stateOf(coordinator)}>
        {internal && (
          <a href={href('topics', COORDINATOR_TOPIC)} title={coordinator?.id}>
            {internal.isr.length} of {plural(internal.replicas.length, 'replica')} in sync
          </a>
        )}
      </Stat>
      <Stat label={store.kind === 'redis' ? 'Redis' : 'Embedded store'} tone={storeTone} value={storeText}>
        Generation {count(store.generation)}
      </Stat>
    </div>
  );
}

function BusiestTopics(): VNode | null {
  const { now } = useCluster().traffic;
  if (!now || now.topics.size === 0) return null;
  return (
    <TableCard
      title="Busiest topics"
      rows={[...now.topics.keys()].slice(0, BUSIEST_SHOWN)}
      keyOf={(topic) => topic}
      columns={[
        { title: 'Topic', class: 'grow', cell: (topic) => <a href={href('topics', topic)}>{topic}</a> },
        ...flowColumns((topic: string) => now.topics.get(topic), ''),
      ]}
    />
  );
}
