import { HighwaterError } from '@highwater/protocol';
import type { RecordToWrite } from '../../core/api.ts';

/** The records of a request body, whatever its format. */
export interface ParsedWrite {
  readonly records: readonly RecordToWrite[];
  readonly headerCount: number;
  /** Says where a record is in the body, for error messages. */
  readonly locate: (recordIndex: number) => string;
}

export function tooMany(limit: number, what: string): HighwaterError {
  return new HighwaterError(
    'MESSAGE_TOO_LARGE',
    `A write can hold at most ${limit} ${what}. Split it into several requests.`,
  );
}
