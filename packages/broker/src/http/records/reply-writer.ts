import type { TopicPartition } from '@highwater/protocol';
import type { ReplyBody } from '../flow/reply-body.ts';
import type { RecordPicker, TakeRecord } from './record-picker.ts';

/** Makes the reply to a read or a poll, either as JSON or as record batches. */
export interface ReplyWriter {
  readonly picker: RecordPicker;
  /** Returns the function that adds this partition's records. */
  open(partition: TopicPartition): TakeRecord;
  /** Ends the reply. `fields` is everything in it besides the records. */
  finish(fields: object): ReplyBody;
}
