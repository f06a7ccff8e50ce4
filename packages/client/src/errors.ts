import {
  type Failure,
  HighwaterError,
  messageOf,
  type PartitionOffset,
  TransactionError,
  type TransactionOutcome,
} from '@highwater/protocol/portable';
import type { ConsumedRecord } from './consumer/types.ts';
import type { ValidationIssue } from './topic.ts';

const MAX_ISSUES_SHOWN = 3;
const MAX_ISSUE_LENGTH = 300;

/** The producer gave up on a record. */
export class DeliveryError extends HighwaterError {
  override readonly name = 'DeliveryError';
  /** If this is true, sending the record again may store it twice. */
  readonly maybeStored: boolean;

  constructor({ code, message }: Failure, maybeStored: boolean) {
    super(code, message);
    this.maybeStored = maybeStored;
  }

  override get retriable(): boolean {
    return super.retriable && !this.maybeStored;
  }
}

export interface RefusedRecord {
  /** The record's place in the list, from 0. */
  readonly index: number;
  readonly detail: string;
}

/** A broker refused a transaction, because records of it do not fit the schemas that their topics enforce. */
export class RefusedTransactionError extends TransactionError {
  override readonly name = 'RefusedTransactionError';
  /** The first of those records, in order. There may be more. */
  readonly invalidRecords: readonly RefusedRecord[];

  constructor(failure: Failure, outcome: TransactionOutcome, invalidRecords: readonly RefusedRecord[]) {
    super(failure, outcome);
    this.invalidRecords = invalidRecords;
  }
}

/** The producer did not take a record, because it holds `bufferMemory` bytes of others. */
export class BufferFullError extends HighwaterError {
  override readonly name = 'BufferFullError';

  constructor(bufferMemory: number) {
    super(
      'THROTTLING_QUOTA_EXCEEDED',
      `The producer holds ${bufferMemory} bytes of unsent records (bufferMemory). Await producer.ready() before each send.`,
    );
  }
}

/** A value does not fit its typed topic. */
export class ValidationError extends HighwaterError {
  override readonly name = 'ValidationError';
  readonly topic: string;
  /** The faults as the validator gave them. */
  readonly issues: readonly ValidationIssue[];
  /** After `transact`, the record's place in the list, from 0. */
  index: number | undefined;

  constructor(topic: string, issues: readonly ValidationIssue[], advice?: string) {
    const faults = Array.from(issues).slice(0, MAX_ISSUES_SHOWN).map(describeIssue);
    if (issues.length > MAX_ISSUES_SHOWN) faults.push(`and ${issues.length - MAX_ISSUES_SHOWN} more`);
    const message = `The value does not fit the topic ${topic}: ${faults.join('; ')}.`;
    super('INVALID_RECORD', advice ? `${message} ${advice}` : message);
    this.topic = topic;
    this.issues = issues;
  }
}

function describeIssue({ path, message }: ValidationIssue): string {
  const text = `${describePath(keysOf(path))}: ${message}`;
  return text.replace(/\.$/, '').slice(0, MAX_ISSUE_LENGTH).toWellFormed();
}

export function keysOf(path: ValidationIssue['path'] = []): PropertyKey[] {
  return Array.from(path, (step) => (typeof step === 'object' ? step.key : step));
}

/** Names a part of a value, as in `value.items[2].price`. */
export function describePath(keys: readonly PropertyKey[]): string {
  const steps = keys.map((key) => {
    if (typeof key !== 'string') return `[${String(key)}]`;
    return /^[A-Za-z_$][\w$]*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  });
  return `value${steps.join('')}`;
}

/** A deserializer threw, or a value does not fit its typed topic. That error is the `cause`. */
export class DeserializationError extends HighwaterError {
  override readonly name = 'DeserializationError';
  readonly part: 'key' | 'value';
  readonly record: ConsumedRecord<Uint8Array, Uint8Array>;

  constructor(
    part: 'key' | 'value',
    record: ConsumedRecord<Uint8Array, Uint8Array>,
    cause: unknown,
    advice = ` Use another ${part}Deserializer, or pass over such records with onInvalidRecord or seek().`,
  ) {
    super(
      'INVALID_RECORD',
      `The ${part} at offset ${record.offset} of ${record.topic}-${record.partition} cannot be read (${messageOf(cause)}).${advice}`,
      { cause },
    );
    this.part = part;
    this.record = record;
  }
}

/** A worker no longer holds a job's lock, or could not confirm its settlement. The job may run again. */
export class LockLostError extends HighwaterError {
  override readonly name = 'LockLostError';
  readonly job: PartitionOffset & { attempt: number };

  constructor(message: string, { topic, partition, offset, attempt }: LockLostError['job']) {
    super('INVALID_RECORD_STATE', message);
    this.job = { topic, partition, offset, attempt };
  }
}

/** No broker could be reached, and at least one because of its certificate or its TLS. Nothing was sent. */
export class TlsError extends HighwaterError {
  override readonly name = 'TlsError';

  constructor(message: string) {
    super('INVALID_CONFIG', message);
  }
}
