import { type ErrorCode, HighwaterError } from '@highwater/protocol';

/** Refuses a write for one of its records. The front names the record: by index, or by line. */
export class InvalidRecordError extends HighwaterError {
  readonly recordIndex: number;

  constructor(recordIndex: number, code: ErrorCode, message: string) {
    super(code, message);
    this.recordIndex = recordIndex;
  }
}
