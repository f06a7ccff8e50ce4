import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { count } from '../format.ts';
import { Button, Card, type Parent } from './basics.tsx';

export const PAGE_ROWS = 25;

export interface Column<Row> {
  readonly title: string;
  /** `number` aligns right, `optional` is left out of a narrow window, and `grow` takes the spare width. */
  readonly class?: string;
  cell(row: Row): ComponentChildren;
}

interface TableProps<Row> {
  label: string;
  columns: readonly Column<Row>[];
  rows: readonly Row[];
  keyOf(row: Row): string | number;
  /** This serves the mouse. A cell must offer the same action to the keyboard. */
  onPick?(row: Row): void;
}

export function Table<Row>({ label, columns, rows, keyOf, onPick }: TableProps<Row>): VNode {
  return (
    <div class="table">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.title} class={column.class} scope="col">
                <span>{column.title}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)} class={onPick && 'pickable'} onClick={onPick && (() => onPick(row))}>
              {columns.map((column) => (
                <td key={column.title} class={column.class}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

interface PagerProps extends Parent {
  onPrevious: (() => void) | undefined;
  onNext: (() => void) | undefined;
}

/** The buttons are never `disabled`, which would drop the keyboard's focus on the last page. */
export function Pager({ onPrevious, onNext, children }: PagerProps): VNode {
  return (
    <footer class="pager">
      <span class="muted">{children}</span>
      <Button icon="left" aria-label="Previous page" aria-disabled={!onPrevious} onClick={onPrevious} />
      <Button icon="right" aria-label="Next page" aria-disabled={!onNext} onClick={onNext} />
    </footer>
  );
}

/** Returns one page of the rows, so that the document stays small. A change of `filter` goes back to the first page. */
export function usePage<Row>(
  all: readonly Row[],
  filter = '',
): { rows: readonly Row[]; pager: VNode | null } {
  const [chosen, choose] = useState({ filter, page: 0 });
  if (chosen.filter !== filter) choose({ filter, page: 0 });
  const lastPage = Math.max(0, Math.ceil(all.length / PAGE_ROWS) - 1);
  const page = Math.min(chosen.page, lastPage);
  const start = page * PAGE_ROWS;
  const rows = all.slice(start, start + PAGE_ROWS);
  const step = (by: number) => (): void => choose({ filter, page: page + by });
  const pager = (
    <Pager onPrevious={page > 0 ? step(-1) : undefined} onNext={page < lastPage ? step(1) : undefined}>
      {count(start + 1)}–{count(start + rows.length)} of {count(all.length)}
    </Pager>
  );
  return { rows, pager: lastPage > 0 ? pager : null };
}

export function PagedTable<Row>({ filter, ...table }: TableProps<Row> & { filter?: string }): VNode {
  const { rows, pager } = usePage(table.rows, filter);
  return (
    <>
      <Table {...table} rows={rows} />
      {pager}
    </>
  );
}

interface TableCardProps<Row> extends Omit<TableProps<Row>, 'label'> {
  /** The card's heading. A card in a dialog has none. */
  title?: string;
  /** The table's name for a screen reader. Default: the heading. */
  label?: string;
  /** What the card shows when there are no rows. */
  empty?: VNode;
}

export function TableCard<Row>({ title, label = title ?? '', empty, ...table }: TableCardProps<Row>): VNode {
  const isEmpty = empty && table.rows.length === 0;
  return <Card title={title}>{isEmpty ? empty : <PagedTable label={label} {...table} />}</Card>;
}
