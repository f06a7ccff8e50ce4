import table from 'text-table';

type Cell = string | number | boolean | null | undefined;

/** Masks control characters, since clients choose some of the text that the tools print. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, '?');
}

/** An empty cell becomes a dash, so that `awk` counts columns correctly. */
export function tableOf(headings: string, rows: Cell[][]): string[] {
  const show = (cell: Cell): string => printable(String(cell ?? '')) || '-';
  return [table([headings.split(' '), ...rows.map((row) => row.map(show))])];
}
