import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Card, matches, Search } from './basics.tsx';
import { Empty } from './states.tsx';

interface Props<Row> {
  title: string;
  /** What one row is, such as "topic". */
  kind: string;
  rows: readonly Row[];
  nameOf(row: Row): string;
  children(found: Row[], search: string): VNode;
}

/** A card with a box that narrows its rows by name. */
export function SearchCard<Row>({ title, kind, rows, nameOf, children }: Props<Row>): VNode {
  const [search, setSearch] = useState('');
  const found = rows.filter((row) => matches(search, nameOf(row)));
  return (
    <Card title={title} tools={<Search label={`Find a ${kind}`} value={search} onChange={setSearch} />}>
      {found.length > 0 ? (
        children(found, search)
      ) : (
        <Empty icon="search" title={`No ${kind} has such a name`} />
      )}
    </Card>
  );
}
