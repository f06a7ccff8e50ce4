import type { PartitionDescription } from '@highwater/protocol/http';
import type { VNode } from 'preact';
import { electLeader } from '../api/endpoints.ts';
import { brokerNames, count } from '../format.ts';
import { usePolled } from '../state/polled.ts';
import { type Closable, Dialog, FormDialog } from '../ui/dialog.tsx';
import { Loading, Notice } from '../ui/states.tsx';
import type { TopicProps } from './topic-page.tsx';

type Props = TopicProps & Closable & { described: PartitionDescription };

/** Shows the dry run of an election. The real election is refused if it would choose another broker than was shown. */
export function Election({ topic: { name }, described, onChange, onClose }: Props): VNode {
  const { partition } = described;
  const type = described.offline ? 'unclean' : 'preferred';
  const title = `Elect a leader for partition ${partition}`;
  const { data, error } = usePolled(() => electLeader(name, partition, { type, dryRun: true }), {
    everyMs: null,
  });
  if (!data)
    return (
      <Dialog title={title} onClose={onClose}>
        <div class="dialog-body">{error ? <Notice tone="bad">{error.message}</Notice> : <Loading />}</div>
      </Dialog>
    );

  const { leader, loss } = data;
  async function elect(): Promise<string> {
    await electLeader(name, partition, { type, leader });
    onChange();
    return `Broker ${leader} leads partition ${partition}.`;
  }
  return (
    <FormDialog
      title={title}
      action={`Elect broker ${leader}`}
      danger={loss !== undefined}
      confirmWith={loss && name}
      onSubmit={elect}
      onClose={onClose}
    >
      {loss ? (
        <Notice tone="warn">
          The partition stops waiting for {brokerNames(loss.abandoned)}. Any acknowledged records from offset{' '}
          {count(loss.fromOffset)} on are <strong>lost for good</strong>.
        </Notice>
      ) : (
        <p>Broker {leader} has every committed record, so nothing is lost. Clients follow by themselves.</p>
      )}
    </FormDialog>
  );
}
