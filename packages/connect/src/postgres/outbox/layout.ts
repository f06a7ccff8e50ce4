import type { TableEntry } from '../catalog.ts';
import type { Config } from '../config.ts';
import { ROUTE } from './options.ts';

const USUAL_HEADERS = ['id', 'type', 'traceparent', 'tracestate'];

/** Which column gives which part of a record. */
export interface Layout {
  /** There is no route if every row goes to the same topic. */
  readonly route: string | undefined;
  readonly key: string;
  readonly payload: string;
  readonly headers: string;
  /** By header, its column. */
  readonly headerColumns: ReadonlyMap<string, string>;
  /** The columns that a row must have, each with the setting that names it. */
  readonly required: readonly (readonly [column: string, setting: string])[];
}

export function layoutOf({ topic, outbox = {} }: Config): Layout {
  const { routeColumn = 'aggregatetype', keyColumn = 'aggregateid', payloadColumn = 'payload' } = outbox;
  const route = topic.includes(ROUTE) ? routeColumn : undefined;
  const named = (outbox.headerColumns ?? []).map((entry) => {
    const [column = '', header = column] = entry.split(':').map((part) => part.trim());
    return [header, column] as const;
  });
  const required: [string | undefined, string][] = [
    [route, 'outbox.route.column'],
    [keyColumn, 'outbox.key.column'],
    [payloadColumn, 'outbox.payload.column'],
    [outbox.headersColumn, 'outbox.headers.column'],
    ...named.map(([, column]): [string, string] => [column, 'outbox.header.columns']),
  ];
  return {
    route,
    key: keyColumn,
    payload: payloadColumn,
    headers: outbox.headersColumn ?? 'headers',
    headerColumns: new Map([...USUAL_HEADERS.map((name) => [name, name] as const), ...named]),
    required: required.filter((entry): entry is [string, string] => entry[0] !== undefined),
  };
}

/** The column of the primary key that names an event, whichever partition its row is in. */
export function idColumnOf({ keyColumns, columns }: TableEntry, config: Config): string | undefined {
  const named = layoutOf(config).headerColumns.get('id') as string;
  if (keyColumns.includes(named)) return named;
  return columns.find(({ name, isSequenced }) => isSequenced && keyColumns.includes(name))?.name;
}

export function outboxFaults(table: TableEntry, config: Config): string[] {
  const faults = columnFaults(table, config);
  if (table.kind !== 'p' || table.keyColumns.length === 0 || idColumnOf(table, config)) return faults;
  return [
    ...faults,
    `${table.sqlName} is partitioned, and its primary key has no id by which to tell a row that moves between ` +
      'partitions from a new one. If a column of the key is unique to each event, set outbox.header.columns=COLUMN:id.',
  ];
}

/** Names each column that the outbox needs and the table cannot give. */
function columnFaults({ sqlName, columns }: TableEntry, config: Config): string[] {
  const ordering = (config.outbox?.orderColumns ?? []).map((name) => [name, 'outbox.order.columns'] as const);
  return [...layoutOf(config).required, ...ordering].flatMap(([name, setting]) => {
    const column = columns.find((column) => column.name === name);
    if (column?.isGenerated)
      return `The column ${name} of ${sqlName} is generated, and PostgreSQL may not send it. Change ${setting}.`;
    if (column) return [];
    const names = columns.map(({ name }) => name).join(', ');
    return `${sqlName} has no column ${name}. Add it, or set ${setting}. The table has ${names}.`;
  });
}
