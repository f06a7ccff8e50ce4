import type { GroupDescription, PartitionOffset, ResetBody } from '@highwater/protocol/http';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { deleteGroup, resetOffsets } from '../api/endpoints.ts';
import { count, plural } from '../format.ts';
import { navigate } from '../state/route.ts';
import { Choice } from '../ui/basics.tsx';
import { type Closable, FormDialog } from '../ui/dialog.tsx';
import { Field, type Fields, timeIn, wholeNumberIn } from '../ui/form.tsx';
import { Notice } from '../ui/states.tsx';
import { TableCard } from '../ui/table.tsx';

type Props = Closable & { group: GroupDescription };

const TARGETS = { earliest: 'Oldest', latest: 'Newest', offset: 'Offset', time: 'Time' };

function MembersNotice({ group: { memberCount } }: { group: GroupDescription }): VNode | null {
  if (memberCount === 0) return null;
  return (
    <Notice tone="warn">This needs an empty group. Stop its {plural(memberCount, 'member')} first.</Notice>
  );
}

export function DeleteGroup({ group, onClose }: Props): VNode {
  async function remove(): Promise<string> {
    await deleteGroup(group.name);
    navigate('groups');
    return `Deleted ${group.name}.`;
  }
  return (
    <FormDialog
      danger
      title={`Delete ${group.name}?`}
      action="Delete group"
      confirmWith={group.name}
      onSubmit={remove}
      onClose={onClose}
    >
      <p>
        Its committed offsets are removed, so its consumers would start as a new group does. No record is
        deleted.
      </p>
      <MembersNotice group={group} />
    </FormDialog>
  );
}

/** Resets a group's offsets in two steps: a dry run, and then the same request for real. */
export function ResetOffsets({ group, onChange, onClose }: Props & { onChange(): void }): VNode {
  const [target, setTarget] = useState<keyof typeof TARGETS>('earliest');
  const [plan, setPlan] = useState<{ reset: ResetBody; offsets: PartitionOffset[] }>();

  function positionIn(fields: Fields): ResetBody['to'] {
    if (target === 'offset') return wholeNumberIn(fields.offset, 'The offset') ?? 0;
    return target === 'time' ? { timestamp: timeIn(fields.time) } : target;
  }
  async function submit(fields: Fields): Promise<string | undefined> {
    if (!plan) {
      const reset = { topic: fields.topic?.trim() ?? '', to: positionIn(fields), dryRun: true };
      setPlan({ reset, ...(await resetOffsets(group.name, reset)) });
      return undefined;
    }
    const { offsets } = await resetOffsets(group.name, { ...plan.reset, dryRun: false });
    onChange();
    return `Reset the offsets of ${plural(offsets.length, 'partition')}.`;
  }

  // The key makes the second step a new dialog, which takes the focus.
  return (
    <FormDialog
      key={plan ? 'plan' : 'form'}
      title={`Reset the offsets of ${group.name}`}
      action={plan ? 'Reset offsets' : 'Preview'}
      danger={plan !== undefined}
      confirmWith={plan && group.name}
      onSubmit={submit}
      onClose={onClose}
    >
      <MembersNotice group={group} />
      {plan ? (
        <Plan group={group} offsets={plan.offsets} />
      ) : (
        <>
          <Field label="Topic">
            <input name="topic" defaultValue={group.offsets[0]?.topic} required />
          </Field>
          <Choice label="Move to" value={target} options={TARGETS} onChange={setTarget} />
          {target === 'offset' && (
            <Field label="Offset" hint="For every partition, kept within its log.">
              <input name="offset" inputMode="numeric" required />
            </Field>
          )}
          {target === 'time' && (
            <Field label="Local time">
              <input name="time" type="datetime-local" step="1" required />
            </Field>
          )}
        </>
      )}
    </FormDialog>
  );
}

function Plan({ group, offsets }: { group: GroupDescription; offsets: readonly PartitionOffset[] }): VNode {
  const committed = ({ topic, partition }: PartitionOffset): number | null | undefined =>
    group.offsets.find((one) => one.topic === topic && one.partition === partition)?.offset;
  return (
    <>
      <p>Nothing has changed yet. Moving back repeats records, and moving on skips them.</p>
      <TableCard
        label="New offsets"
        rows={offsets}
        keyOf={({ partition }) => partition}
        columns={[
          { title: 'Partition', class: 'grow', cell: ({ topic, partition }) => `${topic} ${partition}` },
          { title: 'Now', class: 'number', cell: (row) => count(committed(row)) },
          { title: 'After', class: 'number', cell: ({ offset }) => <strong>{count(offset)}</strong> },
        ]}
      />
    </>
  );
}
