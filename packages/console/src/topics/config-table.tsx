import type { ConfigEntry } from '@highwater/protocol/http';
import type { VNode } from 'preact';
import { bytes, capitalize, duration } from '../format.ts';
import { Badge, Button } from '../ui/basics.tsx';
import { SearchCard } from '../ui/search-card.tsx';
import { type Column, PagedTable } from '../ui/table.tsx';

interface Props {
  entries: readonly ConfigEntry[];
  /** Settings from this source come first. */
  own: ConfigEntry['source'];
  onEdit?(entry: ConfigEntry): void;
}

/** Writes a time or a size in larger units, where that helps. */
export function inWords(key: string, value: string | null): string | undefined {
  const amount = Number(value);
  if (!/\.(ms|bytes)$/.test(key)) return undefined;
  if ((amount === -1 && key.includes('retention')) || amount >= Number.MAX_SAFE_INTEGER) return 'no limit';
  if (amount >= 1024 && key.endsWith('.bytes')) return bytes(amount);
  return amount >= 1000 && key.endsWith('.ms') ? duration(amount) : undefined;
}

export function ConfigTable({ entries, own, onEdit }: Props): VNode {
  const sorted = entries.toSorted(
    (a, b) => Number(b.source === own) - Number(a.source === own) || a.key.localeCompare(b.key),
  );
  const columns: Column<ConfigEntry>[] = [
    {
      title: 'Setting',
      class: 'mono wrap',
      cell: ({ key }) => key.split(/(?<=\.)/).flatMap((word) => [word, <wbr key={word} />]),
    },
    {
      title: 'Value',
      class: 'wrap',
      cell: ({ key, value }) => (
        <span class="row">
          {value && <span class="mono">{value}</span>}
          <span class="muted">{value === null ? 'unset or secret' : inWords(key, value)}</span>
        </span>
      ),
    },
    {
      title: 'Set by',
      class: 'optional',
      cell: ({ source }) =>
        source === own ? (
          <Badge tone="info" label={capitalize(source)} />
        ) : (
          <span class="muted">{capitalize(source)}</span>
        ),
    },
  ];
  if (onEdit)
    columns.push({
      title: 'Actions',
      class: 'actions',
      cell: (entry) => (
        <Button kind="quiet" aria-label={`Change ${entry.key}`} onClick={() => onEdit(entry)}>
          Change
        </Button>
      ),
    });
  return (
    <SearchCard title="Settings" kind="setting" rows={sorted} nameOf={({ key }) => key}>
      {(found, search) => (
        <PagedTable
          label="Settings"
          rows={found}
          filter={search}
          keyOf={({ key }) => key}
          columns={columns}
        />
      )}
    </SearchCard>
  );
}
