import type { ConfigEntry } from '@highwater/protocol/http';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { describeConfig } from '../api/endpoints.ts';
import { plural } from '../format.ts';
import { SLOW_POLL_MS, usePolled } from '../state/polled.ts';
import { Button, Card } from '../ui/basics.tsx';
import { Loaded } from '../ui/states.tsx';
import { ChangeSetting } from './change-setting.tsx';
import { ConfigTable } from './config-table.tsx';
import { AddPartitions, DeleteTopic } from './topic-dialogs.tsx';
import type { TopicProps } from './topic-page.tsx';

export function TopicSettings({ topic, onChange }: TopicProps): VNode {
  const config = usePolled((signal) => describeConfig('topics', topic.name, signal), {
    everyMs: SLOW_POLL_MS,
  });
  const [opened, open] = useState<ConfigEntry | 'grow' | 'delete'>();
  const onClose = (): void => open(undefined);
  return (
    <>
      <Loaded from={config} what="this topic's settings">
        {(entries) => <ConfigTable entries={entries} own="topic" onEdit={open} />}
      </Loaded>
      <Card>
        <div class="action-row">
          <div>
            <h3>Add partitions</h3>
            <p class="muted">
              The topic has {plural(topic.partitions.length, 'partition')}. It can grow, but never shrink.
            </p>
          </div>
          <Button onClick={() => open('grow')}>Add partitions…</Button>
        </div>
        <div class="action-row">
          <div>
            <h3>Delete the topic</h3>
            <p class="muted">Its records go from every broker, with every group's offsets in it.</p>
          </div>
          <Button kind="danger" onClick={() => open('delete')}>
            Delete topic…
          </Button>
        </div>
      </Card>
      {opened === 'grow' && <AddPartitions topic={topic} onChange={onChange} onClose={onClose} />}
      {opened === 'delete' && <DeleteTopic name={topic.name} onClose={onClose} />}
      {typeof opened === 'object' && (
        <ChangeSetting topic={topic} entry={opened} onChange={config.refresh} onClose={onClose} />
      )}
    </>
  );
}
