import type { VNode } from 'preact';
import { count, dateTime } from '../format.ts';
import { type Column, Table } from '../ui/table.tsx';
import type { Preview, TextFormat } from './record.ts';

export interface BytesProps {
  text: string | null;
  format: TextFormat | undefined;
  /** The text to show for null. */
  none?: string;
}

/** A key or a value, with a tag where the text alone would mislead. */
export function Bytes({ text, format, none }: BytesProps): VNode {
  const tag = text === null ? none : text === '' ? 'empty' : format === 'base64' && 'base64';
  return (
    <>
      {tag && <span class="tag">{tag}</span>}
      <bdi>{text}</bdi>
    </>
  );
}

const COLUMNS: readonly Column<Preview>[] = [
  { title: 'Time', class: 'muted optional', cell: ({ timestamp }) => dateTime(timestamp) },
  { title: 'Partition', class: 'number', cell: ({ partition }) => partition },
  {
    title: 'Offset',
    class: 'number',
    // The button needs no handler, since its click reaches the row.
    cell: ({ partition, offset }) => (
      <button type="button" class="link" aria-label={`Open offset ${offset} of partition ${partition}`}>
        {count(offset)}
      </button>
    ),
  },
  {
    title: 'Key',
    class: 'mono clip',
    cell: (record) => <Bytes text={record.key} format={record.keyFormat} none="none" />,
  },
  {
    title: 'Value',
    class: 'mono grow',
    cell: (record) => <Bytes text={record.value} format={record.valueFormat} none="tombstone" />,
  },
  { title: 'Headers', class: 'number optional muted', cell: ({ headerCount }) => count(headerCount) },
];

export function RecordTable({
  records,
  onOpen,
}: {
  records: readonly Preview[];
  onOpen(record: Preview): void;
}): VNode {
  return (
    <Table
      label="Records"
      columns={COLUMNS}
      rows={records}
      keyOf={({ partition, offset }) => `${partition}:${offset}`}
      onPick={onOpen}
    />
  );
}
