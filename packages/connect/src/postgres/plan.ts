import { ConnectError } from '../errors.ts';
import type { PostgresSourceOptions } from './postgres-source.ts';

/** The source's options, with the defaults filled in. */
export type Plan = PostgresSourceOptions & {
  connector: string;
  topic: string;
  slot: string;
  publication: string;
  snapshotId: string;
};

/** Stops the worker where a new snapshot would mend the topics, but the user must decide on one. */
export function needsSnapshot(why: string): ConnectError {
  return new ConnectError(
    `${why} To go on, give snapshot.id a new value: a new snapshot then makes the topics equal to the tables again.`,
  );
}

export function refuse(faults: readonly (string | false)[]): void {
  const lines = new Set(faults.filter((fault) => fault !== false));
  if (lines.size > 0)
    throw new ConnectError(['The database is not set up for this source.', ...lines].join('\n  - '));
}
