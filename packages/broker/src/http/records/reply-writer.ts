import type { TopicPartition } from '@highwater/protocol';
import type { ReplyBody } from '../flow/reply-body.ts';
import type { RecordPicker, TakeRecord } from './record-picker.ts';

/** Makes the reply to a read or poll in one representation. */
export interface ReplyWriter {
  readonly picker: RecordPicker;
  /** Returns the function that adds this partition's records. */
  open(partition: TopicPartition): TakeRecord;
  /** Takes the reply's fields other than its records. */
  finish(fields: object): ReplyBody;
}
