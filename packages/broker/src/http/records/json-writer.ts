import type { Format, TopicPartition } from '@highwater/protocol';
import type { ReplyBody } from '../flow/reply-body.ts';
import { isLarge, JsonPicker } from './json-picker.ts';
import type { Batches, ReplyLimits, ReplyWriter, TakeRecord } from './record-picker.ts';
import { renderLargeRecord } from './render-large-record.ts';
import { recordOpening, renderRecord } from './render-record.ts';

/** Writes a JSON object whose first field is the array of records. */
export class JsonWriter implements ReplyWriter {
  readonly picker: JsonPicker;
  readonly #valueFormat: Format;

  constructor(pages: readonly Batches[], limits: ReplyLimits, valueFormat: Format = 'json') {
    this.picker = new JsonPicker(pages, limits);
    this.picker.out.addAscii('{"records":[');
    this.#valueFormat = valueFormat;
  }

  open({ topic, partition }: TopicPartition): TakeRecord {
    const { picker } = this;
    const valueFormat = this.#valueFormat;
    const opening = recordOpening(topic, partition);
    return (reader) => {
      const record = reader.record();
      if (picker.count > 0) picker.out.addAscii(',');
      if (isLarge(reader)) picker.addLarge(reader, renderLargeRecord(opening, record, valueFormat));
      else renderRecord(picker.out, opening, record, valueFormat);
    };
  }

  finish(fields: object): ReplyBody {
    const { out, largeRecords } = this.picker;
    out.addText(`],${JSON.stringify(fields).slice(1)}`);
    return { bytes: out.bytes(), largeRecords };
  }
}
