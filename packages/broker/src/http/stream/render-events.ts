import type { Pages } from '../../core/consumer-api.ts';
import type { ReplyBody } from '../flow/reply-body.ts';
import { LINE_FEED } from '../json/body-text.ts';
import { isLarge, JsonPicker } from '../records/json-picker.ts';
import { renderLargeRecord } from '../records/render-large-record.ts';
import type { RenderOptions } from '../records/render-page.ts';
import { recordOpening, renderRecord } from '../records/render-record.ts';
import { encodeEventId, type StreamPosition } from './event-id.ts';

/**
 * With more partitions, an id on every record would outweigh the records, so it is sent only to clients that need
 * it.
 */
const MAX_PARTITIONS_FOR_EVERY_ID = 64;
const CARRIAGE_RETURN = 0x0d;
const SPACE = 0x20;

export interface Events extends ReplyBody {
  readonly recordCount: number;
  /** The stream's position after these events. */
  readonly position: StreamPosition;
}

interface EventOptions extends RenderOptions {
  readonly needsEveryId: boolean;
}

export function namedEvent(name: string, data: unknown): string {
  return `event: ${name}\ndata: ${JSON.stringify(data)}\n\n`;
}

/** An id with no data is not an event, but it moves the client's `Last-Event-ID`. */
export function bareId(position: StreamPosition): string {
  return `id: ${encodeEventId(position)}\n\n`;
}

/** Renders the gaps and records of one read as server-sent events. The last id is the position after them. */
export function renderEvents(from: StreamPosition, { pages, gaps }: Pages, options: EventOptions): Events {
  const offsets = [...from.offsets];
  const position = { topicId: from.topicId, offsets };
  const everyId = options.needsEveryId || offsets.length <= MAX_PARTITIONS_FOR_EVERY_ID;
  const picker = new JsonPicker(pages, options, options.maxBytes);
  const { out, largeRecords } = picker;
  const { valueFormat = 'json' } = options;
  for (const gap of gaps) {
    out.addText(namedEvent('gap', gap));
    offsets[gap.partition] = gap.toOffset;
  }
  let idIsBehind = gaps.length > 0;
  for (const page of pages) {
    const { topic, partition } = page;
    const opening = recordOpening(topic, partition);
    const nextOffset = picker.pick(page, (reader) => {
      const record = reader.record();
      offsets[partition] = record.offset + 1;
      idIsBehind = !everyId;
      out.addAscii(everyId ? `id: ${encodeEventId(position)}\ndata: ` : 'data: ');
      if (isLarge(reader))
        picker.addLarge(reader, onOneLine(renderLargeRecord(opening, record, valueFormat)));
      else {
        const start = out.length;
        renderRecord(out, opening, record, valueFormat);
        if (record.value !== null && hasLineBreak(record.value)) joinLines(out.bytes().subarray(start));
      }
      out.addAscii('\n\n');
    });
    idIsBehind ||= offsets[partition] !== nextOffset;
    offsets[partition] = nextOffset;
  }
  if (idIsBehind) out.addAscii(bareId(position));
  return { bytes: out.bytes(), largeRecords, recordCount: picker.count, position };
}

function* onOneLine(pieces: Iterable<Buffer>): Generator<Buffer> {
  for (const piece of pieces) {
    if (hasLineBreak(piece)) joinLines(piece);
    yield piece;
  }
}

function hasLineBreak(bytes: Buffer): boolean {
  return bytes.includes(LINE_FEED) || bytes.includes(CARRIAGE_RETURN);
}

/** JSON has raw line breaks only between tokens, where a space means the same. */
function joinLines(json: Buffer): void {
  for (let at = 0; at < json.length; at++)
    if (json[at] === LINE_FEED || json[at] === CARRIAGE_RETURN) json[at] = SPACE;
}
