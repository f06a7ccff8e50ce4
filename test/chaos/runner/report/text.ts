import textTable from 'text-table';
import type { Summary } from './summary.ts';

export function renderText({ workloads, pauses, problems, facts, verdict }: Summary) {
  const tables = [workloads, pauses, problems]
    .filter(({ rows }) => rows.length > 0)
    .map(({ title, columns, rows }) => `${title}\n${textTable([columns, ...rows])}\n`);
  return [...tables, ...facts, verdict].join('\n');
}
