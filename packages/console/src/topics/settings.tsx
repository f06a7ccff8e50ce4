import type { ConfigEntry } from '@highwater/protocol/http-api';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { alterTopic, describeConfig } from '../api/endpoints.ts';
import { plural } from '../format.ts';
import { SLOW_POLL_MS, usePolled } from '../state/polled.ts';
import { Button, Card } from '../ui/basics.tsx';
import { type Closable, FormDialog } from '../ui/dialog.tsx';
import { Field } from '../ui/form.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { toast } from '../ui/toast.tsx';
import { ConfigTable, inWords } from './config-table.tsx';
import { AddPartitions, DeleteTopic } from './topic-dialogs.tsx';
import type { TopicProps } from './topic-page.tsx';

const RETENTION_RISK =
  'Records past a lower limit are deleted, and raising it again does not bring them back.';

/** The settings that can cost records or refuse writes. */
const RISKS = new Map([
  ['retention.ms', RETENTION_RISK],
  ['retention.bytes', RETENTION_RISK],
  [
    'cleanup.policy',
    "compact removes all but each key's last record. delete removes old records, whatever their key.",
  ],
  ['flush.before.ack', 'With false, a power cut on all replicas can lose acknowledged records.'],
  [
    'unclean.leader.election.enable',
    'With true, a replica that lacks acknowledged records may become the leader.',
  ],
  ['min.insync.replicas', 'Writes with acks=all are refused while fewer replicas than this are in sync.'],
]);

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

function ChangeSetting({
  topic,
  entry,
  onChange,
  onClose,
}: TopicProps & Closable & { entry: ConfigEntry }): VNode {
  const { key, source } = entry;
  const [value, setValue] = useState(entry.value ?? '');
  const [reset, setReset] = useState(false);
  const risk = RISKS.get(key);
  const spelled = (text: string | null): string => {
    const words = inWords(key, text);
    return words ? `${text} (${words})` : text || 'nothing';
  };
  async function change(): Promise<void> {
    await alterTopic(topic.name, { config: { [key]: reset ? null : value } });
    toast(reset ? `${key} is reset.` : `${key} is now ${value}.`);
    onChange();
  }
  return (
    <FormDialog
      title={`Change a setting of ${topic.name}`}
      action="Apply"
      onSubmit={change}
      onClose={onClose}
    >
      <Field
        label={key}
        hint={`From ${spelled(entry.value)} to ${reset ? "the broker's default" : spelled(value)}.`}
      >
        {(ties) => (
          <input
            {...ties}
            class="mono"
            value={value}
            disabled={reset}
            onInput={(event) => setValue(event.currentTarget.value)}
          />
        )}
      </Field>
      {source === 'topic' && (
        <label class="row">
          <input type="checkbox" checked={reset} onChange={() => setReset(!reset)} />
          Use the broker's default
        </label>
      )}
      {risk && <Notice tone="warn">{risk}</Notice>}
    </FormDialog>
  );
}
