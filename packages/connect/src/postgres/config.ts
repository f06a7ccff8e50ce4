import { ConnectError } from '../errors.ts';

export interface PostgresSourceOptions {
  /** `postgres://user:password@host:5432/database`. What the URL leaves out comes from `PGPASSWORD` and the like. */
  url: string;
  /** The tables' names, as in SQL: `orders`, `shop.orders`, `"Order Lines"`. */
  tables: readonly string[];
  /** Each table's topic, where `{schema}` and `{table}` stand for the table's own. Default: `'{schema}.{table}'`. */
  topic?: string;
  /** The partition count of the topics that the source creates. Default: the brokers'. */
  partitions?: number;
  /** The replication slot. Default: `highwater_` and the connector's name. */
  slot?: string;
  /** Default: the slot's name. */
  publication?: string;
  /** A new value makes the source begin again with a new slot and snapshot. Default: `'1'`. */
  snapshotId?: string;
}

/** The source's options, with the defaults filled in. */
export type Config = PostgresSourceOptions & {
  connector: string;
  topic: string;
  slot: string;
  publication: string;
  snapshotId: string;
};

/** Makes the error for a fault that a new snapshot would mend. The worker stops, since the user must decide on one. */
export function needsSnapshot(why: string): ConnectError {
  return new ConnectError(
    `${why} To go on, give snapshot.id a new value: a new snapshot then makes the topics equal to the tables again.`,
  );
}

/** Stops the worker with a list of the faults, if there are any. */
export function refuse(faults: readonly (string | false)[]): void {
  const lines = new Set(faults.filter((fault) => fault !== false));
  if (lines.size > 0)
    throw new ConnectError(['The database is not set up for this source.', ...lines].join('\n  - '));
}
