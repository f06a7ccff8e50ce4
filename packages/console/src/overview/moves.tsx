import type { MoveDescription } from '@highwater/protocol/http';
import type { VNode } from 'preact';
import { byteRate, bytes, capitalize, plural, UNKNOWN } from '../format.ts';
import { useCluster } from '../shell/cluster.tsx';
import { href } from '../state/route.ts';
import { Badge, Meter } from '../ui/basics.tsx';
import { TableCard } from '../ui/table.tsx';

export function copiedOf({ copiedBytes, totalBytes }: MoveDescription): string | undefined {
  return totalBytes ? `${bytes(copiedBytes)} of ${bytes(totalBytes)}` : undefined;
}

export function Moves(): VNode | null {
  const moves = useCluster().moves.data ?? [];
  if (moves.length === 0) return null;
  const isQueued = ({ phase }: MoveDescription): number => Number(phase === 'queued');
  return (
    <TableCard
      title={`${plural(moves.length, 'partition')} on the move`}
      label="Moves"
      rows={moves.toSorted((a, b) => isQueued(a) - isQueued(b))}
      keyOf={({ topic, partition }) => `${topic}:${partition}`}
      columns={[
        { title: 'Topic', class: 'grow', cell: ({ topic }) => <a href={href('topics', topic)}>{topic}</a> },
        { title: 'Partition', class: 'number', cell: ({ partition }) => partition },
        { title: 'From brokers', class: 'optional', cell: ({ original }) => original.join(', ') },
        { title: 'To brokers', class: 'optional', cell: ({ target }) => target.join(', ') },
        {
          title: 'Phase',
          cell: ({ phase, blocked }) => (
            <Badge tone={blocked ? 'warn' : 'info'} label={blocked ? 'Blocked' : capitalize(phase)} />
          ),
        },
        {
          title: 'Throttle',
          class: 'number optional',
          cell: (move) => byteRate(move.throttleBytesPerSecond),
        },
        { title: 'Copied', class: 'number optional', cell: (move) => copiedOf(move) ?? UNKNOWN },
        {
          title: 'Progress',
          class: 'actions',
          cell: ({ copiedBytes, totalBytes }) => <Meter part={copiedBytes} whole={totalBytes} />,
        },
      ]}
    />
  );
}
