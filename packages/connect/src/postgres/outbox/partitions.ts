// The stream has the inserts into every partition, under the outbox's own name. It says nothing when a table is
// attached, and lacks the rows that the table has by then. They may be new events, or may have been sent before they
// were detached or moved there, and nothing shows which. So the source does not send them, and says so.
import type { Partition } from '../catalog.ts';
import type { Table } from '../inspect.ts';
import type { Attachments } from '../position.ts';
import { Session, sqlStateOf } from '../session.ts';
import type { Setup } from '../slot-sync.ts';

/** The stream waits for a look at a partition, and DDL waits for its lock. */
const LOOK_TIMEOUT_MS = 2_000;

export function attachmentsOf({ partitions }: Table): Attachments {
  const counts: Attachments = {};
  for (const { xmin } of partitions) counts[xmin] = (counts[xmin] ?? 0) + 1;
  return counts;
}

export function hasLostPartition(table: Table, known: Attachments): boolean {
  const counts = attachmentsOf(table);
  return Object.entries(known).some(([xmin, count]) => counts[xmin] !== count);
}

/** Logs each partition that is not among the known ones, with a warning if it came with rows. */
export async function reportAttached(setup: Setup, table: Table, known: Attachments): Promise<void> {
  const attached = table.partitions.filter(({ xmin, isDetaching }) => !known[xmin] && !isDetaching);
  if (attached.length === 0) return;
  using session = await Session.open(setup.config.url, setup.watcher.signal);
  await session.query(`SET statement_timeout = ${LOOK_TIMEOUT_MS}`);
  for (const partition of attached) {
    const found = await hasEarlierRows(session, table, partition);
    const name = `${partition.sqlName} has become a partition of ${table.sqlName}`;
    // The look misses a row that has been updated or deleted since, so every partition gets a line.
    if (found === false) setup.context.log('info', `${name}. Only rows inserted from then on are sent.`);
    else
      setup.context.log(
        'warning',
        `${name}, ${found ? '' : 'perhaps '}with rows in it. Those that were inserted while it was no partition ` +
          'are not sent. See "Partitions" in docs/connect-outbox.md.',
      );
  }
}

/** Whether the partition has a row that was written before it was attached. Gives undefined if the look fails. */
async function hasEarlierRows(
  session: Session,
  table: Table,
  { oid, xmin, cmin, isCreatedAttached }: Partition,
): Promise<boolean | undefined> {
  const inSameTransaction = `xmin = '${xmin}' AND cmin::text::int8 < ${cmin}`;
  // No other transaction can have written to a table that was created and attached in one.
  const earlier = `${inSameTransaction} OR ${!isCreatedAttached} AND age(xmin) > age('${xmin}'::xid)`;
  try {
    // The rows are read through the outbox, since the role needs no right to a partition.
    const { bounds } = await session.queryOne<{ bounds: string | null }>(
      `SELECT pg_get_partition_constraintdef(${oid}) AS bounds`,
    );
    return await session.hasRows(
      `SELECT FROM ${table.sqlName} WHERE ${bounds ?? true} AND (${earlier}) LIMIT 1`,
    );
  } catch (error) {
    if (!sqlStateOf(error)) throw error;
    return undefined;
  }
}
