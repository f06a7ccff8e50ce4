import { type ErrorCode, HighwaterError } from '@highwater/protocol';
import type { ValueFault } from '@highwater/schemas';

/** Refuses a write for one of its records. The front names the record: by index, or by line. */
export class InvalidRecordError extends HighwaterError {
  readonly recordIndex: number;

  constructor(recordIndex: number, code: ErrorCode, message: string) {
    super(code, message);
    this.recordIndex = recordIndex;
  }
}

/** Refuses a write for the values that do not fit their topic's schema. Its own index and message are the first's. */
export class InvalidValuesError extends InvalidRecordError {
  readonly faults: readonly ValueFault[];

  constructor(faults: readonly ValueFault[]) {
    const [first] = faults as [ValueFault];
    super(first.index, 'INVALID_RECORD', first.message);
    this.faults = faults;
  }
}
