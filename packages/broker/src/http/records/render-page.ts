import type { Format, Isolation, PartitionOffset, TopicPartition } from '@highwater/protocol';
import type { ReadResult } from '../../core/api.ts';
import type { PollResult } from '../../core/consumer-api.ts';
import type { ReplyBody } from '../flow/reply-body.ts';
import { BatchWriter } from './batch-writer.ts';
import { JsonWriter } from './json-writer.ts';
import type { Batches, ReplyLimits, ReplyWriter } from './record-picker.ts';

export interface RenderOptions extends ReplyLimits {
  readonly valueFormat?: Format | undefined;
  /** Whether the reply is of `RECORD_BATCHES_TYPE`, and not JSON. */
  readonly asBatches?: boolean | undefined;
}

export interface PageRequest extends TopicPartition, RenderOptions {
  readonly untilOffset?: number | undefined;
  readonly isolation?: Isolation | undefined;
}

/** Renders the reply to a read of one partition. */
export function renderPage(request: PageRequest, result: ReadResult): ReplyBody & { nextOffset: number } {
  const { untilOffset = Number.POSITIVE_INFINITY } = request;
  const { highWatermark, lastStableOffset, startOffset, topicId, leaderEpoch, tombstoneHorizon } = result;
  const writer = writerFor([result], request);
  const reached = writer.picker.pick(result, writer.open(request), untilOffset);
  // A committed range with no batch in it has been compacted away.
  const readableOffset = request.isolation === 'read_uncommitted' ? highWatermark : lastStableOffset;
  const wasCompactedAway = result.batches.length === 0 && untilOffset <= readableOffset;
  const nextOffset = wasCompactedAway ? Math.max(reached, untilOffset) : reached;
  const body = writer.finish({
    nextOffset,
    highWatermark,
    lastStableOffset,
    startOffset,
    topicId,
    leaderEpoch,
    tombstoneHorizon: tombstoneHorizon > 0 ? tombstoneHorizon : undefined,
  });
  return { ...body, nextOffset };
}

/** Renders the reply to a poll, whose cursor stands after exactly the records in it. */
export function renderPoll(options: RenderOptions, result: PollResult): ReplyBody & { recordCount: number } {
  const { pages, assignment, rebalancing, gaps, unavailable } = result;
  const writer = writerFor(pages, options);
  const { picker } = writer;
  const nextOffsets: number[] = [];
  const recordCounts: number[] = [];
  const skippedTo: PartitionOffset[] = [];
  for (const page of pages) {
    const countBefore = picker.count;
    const offset = picker.pick(page, writer.open(page));
    nextOffsets.push(offset);
    recordCounts.push(picker.count - countBefore);
    if (picker.count > countBefore && offset > picker.lastOffset + 1)
      skippedTo.push({ topic: page.topic, partition: page.partition, offset });
  }
  const body = writer.finish({
    cursor: result.cursorAfter(nextOffsets, recordCounts),
    assignment,
    rebalancing,
    commitPending: result.isCommitPending,
    skippedTo: skippedTo.length > 0 ? skippedTo : undefined,
    gaps: gaps.length > 0 ? gaps : undefined,
    unavailable: unavailable.length > 0 ? unavailable : undefined,
  });
  return { ...body, recordCount: picker.count };
}

function writerFor(pages: readonly Batches[], options: RenderOptions): ReplyWriter {
  return options.asBatches ? new BatchWriter(options) : new JsonWriter(pages, options, options.valueFormat);
}
