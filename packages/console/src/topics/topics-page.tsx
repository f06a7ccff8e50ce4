import type { TopicSummary } from '@highwater/protocol/http';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { count, plural } from '../format.ts';
import { byTrouble, topicStatus } from '../health/status.ts';
import { useCluster } from '../shell/cluster.tsx';
import { href } from '../state/route.ts';
import { flowColumns } from '../traffic/charts.tsx';
import { flowOf } from '../traffic/rates.ts';
import { Badge, Button, Card, Page } from '../ui/basics.tsx';
import { SearchCard } from '../ui/search-card.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { PagedTable } from '../ui/table.tsx';
import { CreateTopic } from './topic-dialogs.tsx';

export function TopicsPage(): VNode {
  const { topics } = useCluster();
  const [creating, setCreating] = useState(false);
  const create = (
    <Button kind="primary" icon="plus" onClick={() => setCreating(true)}>
      Create topic
    </Button>
  );
  return (
    <Page title="Topics" actions={create}>
      <Loaded from={topics} what="the topics">
        {(all) =>
          all.length > 0 ? (
            <TopicList all={all} />
          ) : (
            <Card>
              <Empty icon="topics" title="No topics yet">
                A topic is a named log of records. Those that you may see appear here as they are created.
              </Empty>
            </Card>
          )
        }
      </Loaded>
      {creating && <CreateTopic onClose={() => setCreating(false)} />}
    </Page>
  );
}

function TopicList({ all }: { all: readonly TopicSummary[] }): VNode {
  const { now } = useCluster().traffic;
  return (
    <SearchCard title={plural(all.length, 'topic')} kind="topic" rows={all} nameOf={({ name }) => name}>
      {(found, search) => (
        <PagedTable
          label="Topics"
          rows={found.sort(byTrouble)}
          filter={search}
          keyOf={({ name }) => name}
          columns={[
            { title: 'Topic', class: 'grow', cell: ({ name }) => <a href={href('topics', name)}>{name}</a> },
            { title: 'Status', cell: (topic) => <Badge {...topicStatus(topic)} /> },
            { title: 'Partitions', class: 'number', cell: (topic) => count(topic.partitionCount) },
            { title: 'Replicas', class: 'number optional', cell: (topic) => topic.replicationFactor },
            ...flowColumns(({ name }: TopicSummary) => flowOf(now, name)),
          ]}
        />
      )}
    </SearchCard>
  );
}
