import type { TopicDescription } from '@highwater/protocol/http';
import { isInternalTopic, SCHEMA_REGISTRY_TOPIC } from '@highwater/protocol/topic-name';
import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { describeTopic } from '../api/endpoints.ts';
import { joinFacts, plural, sum } from '../format.ts';
import { countTroubles, topicStatus } from '../health/status.ts';
import { RecordBrowser } from '../records/record-browser.tsx';
import { WriteRecord } from '../records/write-record.tsx';
import { COORDINATOR_TOPIC } from '../shell/cluster.tsx';
import { POLL_MS, SLOW_POLL_MS, usePolled } from '../state/polled.ts';
import { href } from '../state/route.ts';
import { TrafficCharts } from '../traffic/charts.tsx';
import { Button, Page } from '../ui/basics.tsx';
import { Loaded, Missing } from '../ui/states.tsx';
import { Partitions } from './partitions.tsx';
import { TopicSettings } from './settings.tsx';

const PARENT = { label: 'Topics', href: href('topics') };
const TABS = { partitions: 'Partitions', records: 'Records', settings: 'Settings' };
/** With more partitions than this, a description is large enough to ask for less often. */
const MANY_PARTITIONS = 200;

export interface TopicProps {
  topic: TopicDescription;
  onChange(): void;
}

export function TopicPage({ name, tab = 'partitions' }: { name: string; tab?: string }): VNode {
  const large = useRef(false);
  const polled = usePolled((signal) => describeTopic(name, signal), {
    everyMs: large.current ? SLOW_POLL_MS : POLL_MS / 2,
  });
  const [writing, setWriting] = useState(false);
  const { data, error, refresh } = polled;
  large.current = (data?.partitions.length ?? 0) > MANY_PARTITIONS;
  if (error?.gone) return <Missing kind="topic" name={name} parent={PARENT} wasSeen={data !== undefined} />;

  const internal = isInternalTopic(name);
  const shown = Object.hasOwn(TABS, tab) && !internal ? tab : 'partitions';
  const write = (
    <Button kind="primary" icon="plus" onClick={() => setWriting(true)}>
      Write a record
    </Button>
  );
  return (
    <Page
      title={name}
      parent={PARENT}
      status={data && !error ? topicStatus(countTroubles(data.partitions)) : undefined}
      subtitle={internal ? purposeOf(name) : data && summaryOf(data)}
      actions={data && !internal && write}
    >
      {data && !internal && (
        <nav class="tabs" aria-label="Topic">
          {Object.entries(TABS).map(([path, label]) => (
            <a
              key={path}
              href={href('topics', name, path)}
              aria-current={path === shown ? 'page' : undefined}
            >
              {label}
            </a>
          ))}
        </nav>
      )}
      <Loaded from={polled} what="this topic">
        {(topic) => (
          <>
            {/* A recreated topic has other offsets, so the keys start its views afresh. */}
            {shown === 'partitions' && !internal && <TrafficCharts topic={name} />}
            {shown === 'partitions' && <Partitions key={topic.id} topic={topic} onChange={refresh} />}
            {shown === 'records' && <RecordBrowser key={topic.id} topic={topic} />}
            {shown === 'settings' && <TopicSettings key={topic.id} topic={topic} onChange={refresh} />}
            {writing && <WriteRecord topic={topic} onChange={refresh} onClose={() => setWriting(false)} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function purposeOf(internalTopic: string): string {
  if (internalTopic === SCHEMA_REGISTRY_TOPIC)
    return "The schema registry's own log: schemas, subjects and their settings";
  return internalTopic === COORDINATOR_TOPIC
    ? "The coordinator's own log: groups, offsets and transactions"
    : "One queue's own log for one topic: locks, attempts and settlements";
}

function summaryOf({ partitions }: TopicDescription): string {
  const [first] = partitions;
  const known = partitions.every(({ highWatermark }) => highWatermark !== null);
  const kept = sum(partitions, ({ highWatermark, startOffset }) => (highWatermark ?? 0) - (startOffset ?? 0));
  return joinFacts([
    plural(partitions.length, 'partition'),
    first && plural((first.move?.target ?? first.replicas).length, 'replica'),
    first && `min ISR ${first.minInsyncReplicas}`,
    known && `${plural(kept, 'offset')} kept`,
  ]);
}
