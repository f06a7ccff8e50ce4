import { type ErrorCode, HighwaterError } from '@highwater/protocol';
import type { ValueFault } from '@highwater/schemas';

/** Refuses a write for one of its records. The front names the record: by index, or by line. */
export class InvalidRecordError extends HighwaterError {
  readonly recordIndex: number;
  /**
   * The records that are themselves at fault, which a client may set aside. There are none if the cause is the record's
   * topic, since every other record would be refused too.
   */
  readonly faults: readonly ValueFault[];

  constructor(
    recordIndex: number,
    code: ErrorCode,
    message: string,
    faults: readonly ValueFault[] = [{ index: recordIndex, message }],
  ) {
    super(code, message);
    this.recordIndex = recordIndex;
    this.faults = faults;
  }
}
