import type { VNode } from 'preact';
import { alterTopic, createTopic, deleteTopic } from '../api/endpoints.ts';
import { badInput } from '../api/error.ts';
import { count, plural } from '../format.ts';
import { useCluster } from '../shell/cluster.tsx';
import { navigate } from '../state/route.ts';
import { type Closable, FormDialog } from '../ui/dialog.tsx';
import { Field, type Fields, pairsIn, wholeNumberIn } from '../ui/form.tsx';
import { Notice } from '../ui/states.tsx';
import type { TopicProps } from './topic-page.tsx';
import { withoutUnit } from './units.ts';

export function CreateTopic({ onClose }: Closable): VNode {
  const { topics } = useCluster();
  async function create(fields: Fields): Promise<string> {
    const settings = pairsIn(fields.config, 'settings');
    const repeated = settings.find(([key], index) => settings.findIndex(([other]) => other === key) < index);
    if (repeated) throw badInput(`${repeated[0]} is given twice.`);
    const { name } = await createTopic({
      name: fields.topic?.trim() ?? '',
      partitions: wholeNumberIn(fields.partitions, 'Partitions'),
      replicationFactor: wholeNumberIn(fields.replicas, 'Replicas'),
      config: Object.fromEntries(settings.map(([key, text]) => [key, withoutUnit(key, text)])),
    });
    topics.refresh();
    navigate('topics', name);
    return `Created ${name}.`;
  }
  return (
    <FormDialog title="Create a topic" action="Create" onSubmit={create} onClose={onClose}>
      <Field label="Name" hint="Letters, digits, dots, dashes and underscores.">
        <input name="topic" autocapitalize="none" required />
      </Field>
      <div class="fields">
        <Field label="Partitions" hint="How many consumers can share it.">
          <input name="partitions" inputMode="numeric" placeholder="Broker's default" />
        </Field>
        <Field label="Replicas" hint="How many brokers keep each record.">
          <input name="replicas" inputMode="numeric" placeholder="Broker's default" />
        </Field>
      </div>
      <Field label="Settings" hint="Optional. One name=value a line.">
        <textarea name="config" rows={3} placeholder="retention.ms=1d" />
      </Field>
    </FormDialog>
  );
}

export function AddPartitions({ topic, onChange, onClose }: TopicProps & Closable): VNode {
  async function grow(fields: Fields): Promise<string> {
    const { partitions } = await alterTopic(topic.name, {
      partitions: wholeNumberIn(fields.total, 'The total'),
    });
    onChange();
    return `${topic.name} has ${plural(partitions.length, 'partition')}.`;
  }
  return (
    <FormDialog
      title={`Add partitions to ${topic.name}`}
      action="Add partitions"
      onSubmit={grow}
      onClose={onClose}
    >
      <Field label="New total" hint={`More than the ${count(topic.partitions.length)} that it has.`}>
        <input name="total" inputMode="numeric" required />
      </Field>
      <Notice tone="warn">
        This cannot be undone. Keys will map to other partitions, so a key's new records may be read before
        its old ones.
      </Notice>
    </FormDialog>
  );
}

export function DeleteTopic({ name, onClose }: Closable & { name: string }): VNode {
  const { topics } = useCluster();
  async function remove(): Promise<string> {
    await deleteTopic(name);
    topics.refresh();
    navigate('topics');
    return `Deleted ${name}.`;
  }
  return (
    <FormDialog
      danger
      title={`Delete ${name}?`}
      action="Delete topic"
      confirmWith={name}
      onSubmit={remove}
      onClose={onClose}
    >
      <p>Its records are removed from every broker. This cannot be undone.</p>
    </FormDialog>
  );
}
