import { ConnectError } from '../errors.ts';
import type { OutboxOptions } from './outbox/options.ts';

export interface PostgresSourceOptions {
  /** `postgres://user:password@host:5432/database`. What the URL leaves out comes from `PGPASSWORD` and the like. */
  url: string;
  /** The tables' names, as in SQL: `orders`, `shop.orders`, `"Order Lines"`. */
  tables: readonly string[];
  /** Makes the one table an outbox, whose inserted rows are events. `{}` takes every default. */
  outbox?: OutboxOptions;
  /**
   * Each table's topic, where `{schema}` and `{table}` stand for the table's own. Default: `'{schema}.{table}'`. For an
   * outbox it is each row's topic, where `{route}` stands for the row's route column. Default: `'outbox.event.{route}'`.
   */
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

/** A fault that a new snapshot would mend. The worker stops, since the user must decide on one. */
class SnapshotNeeded extends ConnectError {}

export function needsSnapshot(why: string): ConnectError {
  return new SnapshotNeeded(why);
}

/** Adds what a new snapshot would do to an error of `needsSnapshot`, and returns any other error as it is. */
export function withSnapshotAdvice(error: unknown, { outbox }: PostgresSourceOptions): unknown {
  if (!(error instanceof SnapshotNeeded)) return error;
  const effect = outbox
    ? 'the source then sends every row that the table still has, even if it has sent it before, unless outbox.existing.rows is skip'
    : 'a new snapshot then makes the topics equal to the tables again';
  return new ConnectError(`${error.message} To go on, give snapshot.id a new value: ${effect}.`);
}

/** Stops the worker with a list of the faults, if there are any. */
export function refuse(faults: readonly (string | false)[]): void {
  const lines = new Set(faults.filter((fault) => fault !== false));
  if (lines.size > 0)
    throw new ConnectError(['The database is not set up for this source.', ...lines].join('\n  - '));
}
