// Gives HTTP readers JSON in place of the wire format. The records are rewritten before they are rendered, so every
// form of reply gets the same values.

import {
  BATCH_FIELD,
  BATCH_HEADER_BYTES,
  DEAD_LETTER_HEADERS,
  type Format,
  HighwaterError,
  MAX_EXPANDED_BYTES,
  type RecordReader,
  readerOf,
  ValueReplacer,
  withRecords,
  writeInt64,
} from '@highwater/protocol';
import { type MayHold, sizeOf } from '@highwater/schemas';
import type { Caller } from '../../access/caller.ts';
import type { Delivery } from '../../core/queues/api.ts';
import type { StoredValues, ValueDecoder } from '../../core/schemas/enforcement/value-decoder.ts';
import type { Reads } from '../flow/reads.ts';
import { busy } from '../flow/refusals.ts';
import {
  type Batches,
  type PlainBatch,
  partOfBatch,
  RecordPicker,
  type ReplyLimits,
} from './record-picker.ts';

export type Decoder = Pick<ValueDecoder, 'decodes' | 'decode'>;

const ORIGIN_KEY = Buffer.from(DEAD_LETTER_HEADERS.topic);

interface Reader {
  readonly decoder: Decoder;
  readonly caller: Caller;
  readonly reads: Pick<Reads, 'withReservation'>;
}

interface DecodeOptions extends ReplyLimits {
  /** `base64` asks for the stored bytes. */
  readonly valueFormat?: Format | undefined;
}

/** The records that were taken from one batch. */
interface Run {
  readonly batch: Buffer;
  readonly reader: RecordReader;
  readonly replacer: ValueReplacer;
  readonly offsets: number[];
}

/** Gathers some records of one partition. */
class Runs {
  readonly list: Run[] = [];
  readonly values: (Buffer | null)[] = [];

  readonly take = (reader: RecordReader, batch: Buffer): void => {
    let run = this.list.at(-1);
    if (run?.reader !== reader) {
      run = { batch, reader, replacer: new ValueReplacer(reader), offsets: [] };
      this.list.push(run);
    }
    run.replacer.add();
    run.offsets.push(reader.offset);
    this.values.push(reader.value());
  };

  of(topic: string, caller: Caller): StoredValues {
    const origins = (): string[] =>
      [...this.#origins()].filter((name) => caller.may('describe', 'topic', name));
    return { topic, values: this.values, origins };
  }

  #origins(): Set<string> {
    const names = new Set<string>();
    for (const { batch, reader: taken } of this.list)
      for (const reader = readerOf(batch, taken.bytes); reader.advance(); )
        for (const { key, value } of reader.headers())
          if (value && key.equals(ORIGIN_KEY)) names.add(String(value));
    return names;
  }

  /** Each run's records with new values. The records for which there is no value are left out. */
  *withValues(
    values: readonly (Buffer | null)[],
  ): Generator<{ run: Run; records: Buffer; recordCount: number }> {
    let start = 0;
    for (const run of this.list) {
      const own = values.slice(start, start + run.offsets.length);
      if (own.length === 0) return;
      start += own.length;
      yield { run, records: run.replacer.replace(own), recordCount: own.length };
    }
  }
}

/**
 * Returns the same pages in the same order. A page may be cut short, and the next read goes on from there. That also
 * happens when there is no memory to keep the JSON so far while more is decoded.
 */
export async function decodePages<Page extends Batches & { readonly topic: string }>(
  { decoder, caller, reads }: Reader,
  pages: readonly Page[],
  options: DecodeOptions,
): Promise<readonly Page[]> {
  if (options.valueFormat === 'base64' || !pages.some(({ topic }) => decoder.decodes(topic))) return pages;
  return reads.withReservation(async (made) => {
    const picker = new RecordPicker(options);
    const decoded: Page[] = [];
    let madeBytes = 0;
    let isFull = false;
    const mayHold: MayHold = (moreBytes) => made.tryResize(madeBytes + moreBytes);
    for (const page of pages) {
      if (!decoder.decodes(page.topic) || page.batches.length === 0) {
        decoded.push(page);
        continue;
      }
      if (isFull || !mayHold(0)) {
        isFull = true;
        decoded.push({ ...page, expanded: [] });
        continue;
      }
      const runs = new Runs();
      const reached = picker.pick(page, runs.take);
      const values = await decoder.decode(runs.of(page.topic, caller), options.maxBytes - madeBytes, mayHold);
      const isWhole = values.length === runs.values.length;
      madeBytes += sizeOf(values);
      isFull = !isWhole || madeBytes > options.maxBytes;
      const expanded = Array.from(runs.withValues(values), ({ run, records, recordCount }) =>
        partOfBatch(run.batch, { records, recordCount, lastOffset: run.offsets[recordCount - 1] as number }),
      );
      if (isWhole && reached > page.offset) expanded.push(emptyBatchAt(reached - 1));
      decoded.push({ ...page, expanded });
    }
    return decoded;
  });
}

/** What, besides the records, decides how a reader gets the topic's values. Readers share a reply only if it is equal. */
export function decodingKeyOf({ decoder, caller }: Reader, topic: string): string | undefined {
  return decoder.decodes(topic) ? `${caller.host} ${caller.principal}` : undefined;
}

/** Takes a reader past the markers and compacted records that follow the last record. */
function emptyBatchAt(offset: number): PlainBatch {
  const batch = Buffer.alloc(BATCH_HEADER_BYTES);
  writeInt64(batch, BATCH_FIELD.baseOffset, offset);
  return { batch };
}

/**
 * Returns as many of the first deliveries as there is memory for, and at least one. The caller must give the others back.
 * A delivery's records are locked together, so none of those may be left out.
 */
export async function decodeDeliveries(
  { decoder, caller, reads }: Reader,
  deliveries: readonly Delivery[],
  valueFormat: Format | undefined,
): Promise<readonly Delivery[]> {
  if (valueFormat === 'base64' || !deliveries.some(({ topic }) => decoder.decodes(topic))) return deliveries;
  return reads.withReservation(async (made) => {
    const decoded: Delivery[] = [];
    let madeBytes = 0;
    const mayHold: MayHold = (moreBytes) => made.tryResize(madeBytes + moreBytes);
    for (const delivery of deliveries) {
      const runs = new Runs();
      for (const batch of delivery.batches)
        for (const reader = readerOf(batch); reader.advance(); ) runs.take(reader, batch);
      const values = await decoder.decode(
        runs.of(delivery.topic, caller),
        MAX_EXPANDED_BYTES - madeBytes,
        mayHold,
      );
      madeBytes += sizeOf(values);
      const fits = values.length === runs.values.length && madeBytes <= MAX_EXPANDED_BYTES;
      if (!fits && decoded.length === 0) throw whyNotDecoded(madeBytes);
      const hasRoom = fits && mayHold(0);
      // A reply that grew beyond the free memory would be refused whole, and its retry too for as long as others compete.
      if (!hasRoom && decoded.length > 0) break;
      const batches = Array.from(runs.withValues(values), ({ run, records, recordCount }) =>
        withRecords(run.batch, records, recordCount, 'none'),
      );
      decoded.push({ ...delivery, batches });
      if (!hasRoom) break;
    }
    return decoded;
  });
}

function whyNotDecoded(madeBytes: number): HighwaterError {
  if (madeBytes <= MAX_EXPANDED_BYTES) return busy('other clients have yet to take their replies');
  return new HighwaterError(
    'MESSAGE_TOO_LARGE',
    `As JSON, the records come to more than ${MAX_EXPANDED_BYTES} bytes. Receive with a lower maxRecords.`,
  );
}
