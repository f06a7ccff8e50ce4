import { HighwaterError } from '@highwater/protocol';
import type { RecordToWrite } from '../../core/api.ts';

export interface ParsedWrite {
  readonly records: readonly RecordToWrite[];
  readonly headerCount: number;
  /** Where a record is in the body, for messages. */
  readonly locate: (recordIndex: number) => string;
}

export function tooMany(limit: number, what: string): HighwaterError {
  return new HighwaterError(
    'MESSAGE_TOO_LARGE',
    `A write can hold at most ${limit} ${what}. Split it into several requests.`,
  );
}
