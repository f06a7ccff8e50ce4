import type { ConnectionOptions, HighwaterError, TopicPartition } from '@highwater/client';
import {
  CONNECTION_OPTIONS,
  type ConsumerSettings,
  checkNumbers,
  consumerSettings,
  invalidConfig,
  type OptionNames,
} from '@highwater/client/internal';
import { checkDuration, checkOptions, show } from '../core/checks.ts';
import type { ProcessingError } from '../core/errors.ts';
import type { Plan } from '../core/plan.ts';
import type { LateRecord } from '../core/types.ts';

export interface StreamsOptions extends ConnectionOptions {
  /** Where local state is kept. Instances may share it. Default: `./highwater-state`. */
  stateDir?: string;
  /** The most input records in one transaction. Default: 5,000. */
  maxPollRecords?: number;
  /** The most bytes in one transaction. Keep it below the brokers' `http.max.body.bytes`. Default: 15 MiB. */
  maxTransactionBytes?: number;
  /** How long the other instances wait before they take over from one that has died. Default: 10,000. */
  sessionTimeoutMs?: number;
  /**
   * Once all the input of a join, a session or a final result is read, and has been silent for this long, its stream
   * time follows the clock. Its last windows then close with no further record. Default: never.
   */
  closeAfterIdleMs?: number;
  /** Awaited for a record that cannot be read or handled, which is then skipped. Default: `run` rejects. */
  onFailedRecord?: (error: ProcessingError) => unknown;
  /** Awaited for a record that came after one of its windows had closed. Default: a warning. */
  onLateRecord?: (record: LateRecord) => unknown;
  /** Called after the instance's partitions have changed. */
  onAssignment?: (partitions: TopicPartition[]) => void;
  /** Called for trouble that the instance waits out, such as no broker answering. Default: `process.emitWarning`. */
  onWarning?: (warning: HighwaterError) => void;
}

/** Counts of records, in the transactions that this instance knows it has committed. */
export interface StreamsStats {
  /** Records read from input and repartition topics, including the skipped ones. */
  processed: number;
  skipped: number;
  late: number;
  /** For each join, by its name, the records that gave no result because they had no row or no partner. */
  dropped: Record<string, number>;
  /** Records read from changelogs and tables into local state. */
  restored: number;
}

export function newStats({ joinNames }: Plan): StreamsStats {
  const dropped = Object.fromEntries(Array.from(joinNames, (name) => [name, 0]));
  return { processed: 0, skipped: 0, late: 0, dropped, restored: 0 };
}

export interface Settings extends Pick<StreamsOptions, 'onFailedRecord' | 'onLateRecord'> {
  readonly connection: ConnectionOptions;
  readonly consumer: ConsumerSettings;
  readonly stateDir: string;
  readonly maxPollRecords: number;
  readonly maxTransactionBytes: number;
  readonly closeAfterIdleMs: number;
}

const OPTIONS: OptionNames<StreamsOptions> = {
  ...CONNECTION_OPTIONS,
  stateDir: true,
  maxPollRecords: true,
  maxTransactionBytes: true,
  sessionTimeoutMs: true,
  closeAfterIdleMs: true,
  onFailedRecord: true,
  onLateRecord: true,
  onAssignment: true,
  onWarning: true,
};

/** Checks the options and fills in the defaults. `fail` is called if a callback that is not awaited rejects. */
export function streamsSettings(options: StreamsOptions, fail: (error: unknown) => void): Settings {
  checkOptions('Streams', options, OPTIONS);
  const {
    stateDir = 'highwater-state',
    maxPollRecords = 5000,
    maxTransactionBytes = 15 * 1024 * 1024,
    closeAfterIdleMs = Number.POSITIVE_INFINITY,
  } = options;
  if (typeof stateDir !== 'string' || stateDir === '')
    throw invalidConfig(`stateDir is ${show(stateDir)}. Give the path of a folder.`);
  checkNumbers(64 * 1024, { maxTransactionBytes });
  if (closeAfterIdleMs !== Number.POSITIVE_INFINITY) checkDuration('closeAfterIdleMs', closeAfterIdleMs, 1);
  const { sessionTimeoutMs, onAssignment, onWarning, onFailedRecord, onLateRecord } = options;
  // An idle instance still has windows to close and topics to check, so its polls are short.
  const polling = { maxPollRecords, maxWaitMs: 500, sessionTimeoutMs };
  const connection = Object.fromEntries(
    Object.entries(options).filter(([name]) => name in CONNECTION_OPTIONS),
  ) as unknown as ConnectionOptions;
  const watched = <Argument>(callback: ((argument: Argument) => unknown) | undefined) =>
    callback && ((argument: Argument): void => void Promise.resolve(callback(argument)).catch(fail));
  const consumer = consumerSettings({
    ...connection,
    ...polling,
    onAssignment: watched(onAssignment),
    onWarning: watched(onWarning),
  });
  return {
    connection,
    consumer,
    stateDir,
    maxPollRecords,
    maxTransactionBytes,
    closeAfterIdleMs,
    onFailedRecord,
    onLateRecord,
  };
}
