import type { ConfigEntry, TopicChangePreview } from '@highwater/protocol/http';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { alterTopic, previewTopicChange } from '../api/endpoints.ts';
import { duration } from '../format.ts';
import { type Closable, FormDialog } from '../ui/dialog.tsx';
import { Field } from '../ui/form.tsx';
import { Notice } from '../ui/states.tsx';
import { inWords } from './config-table.tsx';
import { RemovalPreview } from './removal-preview.tsx';
import type { TopicProps } from './topic-page.tsx';
import { unitsHint, withoutUnit } from './units.ts';

const RETENTION_RISK =
  'Records past a lower limit are deleted, and raising it again does not bring them back.';

/** The settings that can cost records or refuse writes. */
const RISKS = new Map([
  ['retention.ms', RETENTION_RISK],
  ['retention.bytes', RETENTION_RISK],
  [
    'cleanup.policy',
    "compact removes all but each key's last record, and refuses new records with no key. delete removes old records, whatever their key.",
  ],
  [
    'retention.wait.for.queues',
    'With false, retention and compaction remove jobs that no worker has finished.',
  ],
  ['flush.before.ack', 'With false, a power cut on all replicas can lose acknowledged records.'],
  [
    'unclean.leader.election.enable',
    'With true, a replica that lacks acknowledged records may become the leader.',
  ],
  ['min.insync.replicas', 'Writes with acks=all are refused while fewer replicas than this are in sync.'],
]);

/** A change to one of these shows its dry run even when that finds nothing to remove. */
const ALWAYS_PREVIEWED = new Set(['retention.ms', 'retention.bytes', 'cleanup.policy']);

/** Writes a setting's value for the user. Null stands for the broker's default. */
function spell(key: string, value: string | null): string {
  if (value === null) return "the broker's default";
  const isTime = key.endsWith('.ms') && /^\d+$/.test(value.trim());
  const words = inWords(key, value) ?? (isTime && duration(Number(value)));
  return words ? `${value} (${words})` : value || 'nothing';
}

/** Text with an unknown unit stays as it is while it is being typed. Submitting it gives the error. */
function whileTyping(key: string, text: string): string {
  try {
    return withoutUnit(key, text);
  } catch {
    return text;
  }
}

/**
 * Changes one setting. Every change has a dry run first, and one that would remove records asks for the topic's name.
 */
export function ChangeSetting({
  topic,
  entry,
  onChange,
  onClose,
}: TopicProps & Closable & { entry: ConfigEntry }): VNode {
  const { key, source } = entry;
  const [text, setText] = useState(entry.value ?? '');
  const [reset, setReset] = useState(false);
  const [plan, setPlan] = useState<{ value: string | null; preview: TopicChangePreview }>();
  const risk = RISKS.get(key);
  const fromTo = (value: string | null): string => `${spell(key, entry.value ?? '')} to ${spell(key, value)}`;

  async function apply(value: string | null): Promise<string> {
    await alterTopic(topic.name, { config: { [key]: value } });
    onChange();
    return value === null ? `${key} is reset.` : `${key} is now ${spell(key, value)}.`;
  }
  async function check(): Promise<string | undefined> {
    const value = reset ? null : withoutUnit(key, text);
    const preview = await previewTopicChange(topic.name, { [key]: value });
    if (preview.total.maxRecords === 0 && !ALWAYS_PREVIEWED.has(key)) return apply(value);
    setPlan({ value, preview });
    return undefined;
  }

  const title = `Change a setting of ${topic.name}`;
  // The keys make the second step a new dialog, which takes the focus.
  if (plan) {
    const mayRemove = plan.preview.total.maxRecords !== 0;
    return (
      <FormDialog
        key="plan"
        title={title}
        action={mayRemove ? 'Apply and remove records' : 'Apply'}
        danger={mayRemove}
        confirmWith={mayRemove ? topic.name : undefined}
        onSubmit={() => apply(plan.value)}
        onClose={onClose}
      >
        <p>
          Nothing has changed yet. <span class="mono">{key}</span> would go from {fromTo(plan.value)}.
        </p>
        <RemovalPreview {...plan.preview} />
      </FormDialog>
    );
  }
  return (
    <FormDialog
      key="form"
      title={title}
      action={ALWAYS_PREVIEWED.has(key) ? 'Preview' : 'Apply'}
      onSubmit={check}
      onClose={onClose}
    >
      <Field
        label={key}
        hint={`From ${fromTo(reset ? null : whileTyping(key, text))}. ${unitsHint(key) ?? ''}`}
      >
        <input
          class="mono"
          value={text}
          disabled={reset}
          onInput={(event) => setText(event.currentTarget.value)}
        />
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
