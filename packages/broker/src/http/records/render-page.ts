import type { Isolation, StoredRecord, TopicPartition } from '@highwater/protocol';
import type { ReadResult } from '../../core/api.ts';
import type { PollResult } from '../../core/consumer-api.ts';
import type { LargeRecord } from '../flow/reply-body.ts';
import { isLarge, RecordPicker, type ReplyLimits } from './record-picker.ts';
import { renderLargeRecord } from './render-large-record.ts';
import { recordOpening, renderRecord } from './render-record.ts';
import type { Format } from './schemas.ts';

export interface RenderOptions extends ReplyLimits {
  readonly valueFormat?: Format | undefined;
}

export interface PageRequest extends TopicPartition, RenderOptions {
  readonly untilOffset?: number | undefined;
  readonly isolation?: Isolation | undefined;
}

interface Rendered {
  /** Without the large records. */
  readonly json: Buffer;
  readonly largeRecords: readonly LargeRecord[];
}

/** The reply to a read of one partition. */
export function renderPage(request: PageRequest, result: ReadResult): Rendered & { nextOffset: number } {
  const { untilOffset = Number.POSITIVE_INFINITY } = request;
  const { highWatermark, lastStableOffset, startOffset, tombstoneHorizon } = result;
  const horizon = tombstoneHorizon > 0 ? `,"tombstoneHorizon":${tombstoneHorizon}` : '';
  const picker = new RecordPicker([result], request);
  picker.out.addAscii('{"records":[');
  const reached = picker.pick(result, listing(picker, request, request.valueFormat), untilOffset);
  // A committed range with no batch in it has been compacted away.
  const readableOffset = request.isolation === 'read_uncommitted' ? highWatermark : lastStableOffset;
  const isHollow = result.batches.length === 0 && untilOffset <= readableOffset;
  const nextOffset = isHollow ? Math.max(reached, untilOffset) : reached;
  picker.out.addAscii(
    `],"nextOffset":${nextOffset},"highWatermark":${highWatermark},"lastStableOffset":${lastStableOffset},"startOffset":${startOffset},"topicId":"${result.topicId}","leaderEpoch":${result.leaderEpoch}${horizon}}`,
  );
  return { json: picker.out.bytes(), largeRecords: picker.largeRecords, nextOffset };
}

/** The reply to a poll, whose cursor stands after exactly the records in it. */
export function renderPoll(options: RenderOptions, result: PollResult): Rendered & { recordCount: number } {
  const { pages, assignment, rebalancing, gaps, unavailable } = result;
  const picker = new RecordPicker(pages, options);
  picker.out.addAscii('{"records":[');
  const nextOffsets: number[] = [];
  const recordCounts: number[] = [];
  for (const page of pages) {
    const countBefore = picker.count;
    nextOffsets.push(picker.pick(page, listing(picker, page, options.valueFormat)));
    recordCounts.push(picker.count - countBefore);
  }
  const rest = JSON.stringify({
    cursor: result.cursorAfter(nextOffsets, recordCounts),
    assignment,
    rebalancing,
    gaps: gaps.length > 0 ? gaps : undefined,
    unavailable: unavailable.length > 0 ? unavailable : undefined,
  });
  picker.out.addText(`],${rest.slice(1)}`);
  return { json: picker.out.bytes(), largeRecords: picker.largeRecords, recordCount: picker.count };
}

/** Renders a partition's records as elements of a JSON array. */
function listing(
  picker: RecordPicker,
  { topic, partition }: TopicPartition,
  valueFormat: Format = 'json',
): (record: StoredRecord) => void {
  const opening = recordOpening(topic, partition);
  return (record) => {
    if (picker.count > 0) picker.out.addAscii(',');
    if (isLarge(record)) picker.addLarge(record, renderLargeRecord(opening, record, valueFormat));
    else renderRecord(picker.out, opening, record, valueFormat);
  };
}
