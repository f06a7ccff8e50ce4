import type { Removal, TopicChangePreview } from '@highwater/protocol';
import table from 'text-table';
import { counted, formatBytes } from '../units.ts';

function range(least: number, most: number | null, format: (amount: number) => string): string {
  if (most === null) return `at least ${format(least)}`;
  return least === most ? format(least) : `${format(least)} to ${format(most)}`;
}

const recordsOf = ({ records, maxRecords }: Removal): string => range(records, maxRecords, String);
const bytesOf = ({ bytes, maxBytes }: Removal): string => range(bytes, maxBytes, formatBytes);

/** Returns the lines that a dry run prints. */
export function describePreviews(previews: readonly TopicChangePreview[], json?: boolean): string[] {
  return json
    ? [JSON.stringify({ topics: previews })]
    : [...previews.flatMap(linesOf), 'Nothing was changed.'];
}

function linesOf({ name, total, partitions }: TopicChangePreview): string[] {
  const keyless =
    total.keylessRecords > 0
      ? [
          `Compaction would keep ${counted(total.keylessRecords, 'record')} with no key, and new ones would be refused.`,
        ]
      : [];
  if (total.maxRecords === 0) return [`Topic ${name} would lose no record now.`, ...keyless];
  const rows = partitions
    .filter(({ maxRecords }) => maxRecords !== 0)
    .map((one) => [
      `${one.partition}`,
      ...(one.unknown ? ['unknown', 'unknown'] : [recordsOf(one), bytesOf(one)]),
    ]);
  const isPartlyRead = partitions.some(({ records, maxRecords }) => (maxRecords ?? 0) > records);
  return [
    `Topic ${name} would lose ${recordsOf(total)} of its records (${bytesOf(total)}) for good.`,
    table([['PARTITION', 'RECORDS', 'SIZE'], ...rows]),
    ...(isPartlyRead
      ? [
          'The upper figure adds what would go within an hour or as the log grows, and what was too large to read.',
        ]
      : []),
    ...partitions.flatMap(({ partition, unknown }) =>
      unknown ? [`Partition ${partition} could not be counted. ${unknown}`] : [],
    ),
    ...keyless,
  ];
}
