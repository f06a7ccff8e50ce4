import { checkOptionNames } from '@highwater/client/internal';
import { ConnectError } from '../../errors.ts';

/** Columns are named as the catalog has them, with no quotes. The defaults are those of Debezium's outbox table. */
export interface OutboxOptions {
  /** The column that gives `{route}` in the source's `topic`. Default: `'aggregatetype'`. */
  routeColumn?: string;
  /** Default: `'aggregateid'`. */
  keyColumn?: string;
  /** Default: `'payload'`. */
  payloadColumn?: string;
  /** A column with a JSON object of headers. Default: `'headers'`, if the table has it. */
  headersColumn?: string;
  /**
   * Columns that each become a header, as `'column'` or `'column:header'`. So do `id`, `type`, `traceparent` and
   * `tracestate`, if the table has them.
   */
  headerColumns?: readonly string[];
  /** Whether the rows that are older than the slot are sent. Default: `'send'`. */
  existingRows?: 'send' | 'skip';
  /** The order of those rows. Default: the column that a sequence fills, else `created_at`, else their transactions. */
  orderColumns?: readonly string[];
  /** The primary keys of rows that are never sent. The values of a key with several columns are joined by `/`. */
  skipRows?: readonly string[];
}

export const ROUTE = '{route}';
export const DEFAULT_TOPIC = `outbox.event.${ROUTE}`;

export function outboxTopicFault(pattern: string): string | undefined {
  if (/^(\{route\}|[\w.-])+$/.test(pattern)) return undefined;
  return `Use ASCII letters, digits, ".", "_", "-" and ${ROUTE}.`;
}

export function headerColumnFault(entry: string): string | undefined {
  return /^[^:]+(:[^:]+)?$/.test(entry) ? undefined : 'Write each as column, or as column:header.';
}

export function checkOutboxOptions(options: OutboxOptions, tables: readonly string[]): void {
  checkOptionNames('outbox', options, {
    routeColumn: true,
    keyColumn: true,
    payloadColumn: true,
    headersColumn: true,
    headerColumns: true,
    existingRows: true,
    orderColumns: true,
    skipRows: true,
  });
  const { headerColumns = [], orderColumns = [], skipRows = [], existingRows = 'send' } = options;
  for (const [name, list] of Object.entries({ headerColumns, orderColumns, skipRows })) {
    if (!Array.isArray(list) || list.some((item) => typeof item !== 'string'))
      throw new ConnectError(`outbox.${name} must be a list of strings.`);
  }
  if (existingRows !== 'send' && existingRows !== 'skip')
    throw new ConnectError("outbox.existingRows must be 'send' or 'skip'.");
  if (headerColumns.some(headerColumnFault))
    throw new ConnectError(
      `outbox.headerColumns is wrong. ${headerColumns.map(headerColumnFault).find(Boolean)}`,
    );
  if (tables.length > 1) throw new ConnectError(ONE_TABLE);
}

export const ONE_TABLE = 'An outbox is one table. Give each further table a connector of its own.';
