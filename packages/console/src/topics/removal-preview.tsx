import type { Removal, TopicChangePreview } from '@highwater/protocol/http';
import type { VNode } from 'preact';
import { bytes, count, plural } from '../format.ts';
import { Notice } from '../ui/states.tsx';
import { TableCard } from '../ui/table.tsx';

function range(least: number, most: number | null, format: (amount: number) => string): string {
  if (most === null) return `at least ${format(least)}`;
  return least === most ? format(least) : `${format(least)} to ${format(most)}`;
}

const recordsOf = (removal: Removal): string => range(removal.records, removal.maxRecords, count);
const bytesOf = (removal: Removal): string => range(removal.bytes, removal.maxBytes, bytes);

function verdictOn(total: Removal): string {
  const { records, maxRecords, maxBytes } = total;
  if (records > 0)
    return `This removes ${recordsOf(total)} ${maxRecords === 1 ? 'record' : 'records'} (${bytesOf(total)}) for good.`;
  if (maxRecords === null) return 'This may remove records for good.';
  return `This may remove up to ${plural(maxRecords, 'record')} (${bytes(maxBytes)}) for good.`;
}

/** What a change of settings would remove, from its dry run. */
export function RemovalPreview({ total, partitions }: TopicChangePreview): VNode {
  const affected = partitions.filter(({ maxRecords }) => maxRecords !== 0);
  const unknownCount = affected.filter(({ unknown }) => unknown).length;
  const isPartlyRead = affected.some(({ records, maxRecords }) => (maxRecords ?? 0) > records);
  return (
    <>
      {affected.length === 0 ? (
        <Notice tone="good">No record would be removed now.</Notice>
      ) : (
        <>
          <Notice tone="bad">
            <strong>{verdictOn(total)}</strong>
            {unknownCount > 0 && ` ${plural(unknownCount, 'partition')} could not be counted.`}
            {isPartlyRead &&
              ' The upper figure adds what would go within an hour or as the log grows, and what was too large to read.'}
          </Notice>
          <TableCard
            label="Records that would be removed"
            rows={affected}
            keyOf={({ partition }) => partition}
            columns={[
              {
                title: 'Partition',
                class: 'grow wrap',
                cell: ({ partition, unknown }) => (unknown ? `${partition}: ${unknown}` : partition),
              },
              {
                title: 'Records',
                class: 'number',
                cell: (row) => (row.unknown ? 'unknown' : recordsOf(row)),
              },
              { title: 'Size', class: 'number', cell: (row) => (row.unknown ? 'unknown' : bytesOf(row)) },
            ]}
          />
        </>
      )}
      {total.keylessRecords > 0 && (
        <Notice tone="warn">
          Found {plural(total.keylessRecords, 'record')} with no key. Compaction keeps those, but a compacted
          topic refuses new ones, so their writers would fail.
        </Notice>
      )}
    </>
  );
}
