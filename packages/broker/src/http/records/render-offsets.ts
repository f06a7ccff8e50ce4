import type { WriteResult } from '../../core/api.ts';
import { GrowingBuffer } from '../growing-buffer.ts';

/** The size of an entry with a partition below 100 and an offset below 10^10. */
const USUAL_ENTRY_BYTES = 38;

/**
 * Renders the reply to a write: an entry for each record, with its topic if `topics` is given. Those topics exist, so
 * their names are ASCII and need no escapes. Gathering bytes is cheaper than joining many short strings.
 */
export function renderOffsets({ partitions, offsets }: WriteResult, topics?: readonly string[]): string {
  const json = new GrowingBuffer((offsets.length + 1) * USUAL_ENTRY_BYTES);
  json.addAscii('{"offsets":[');
  for (let index = 0; index < offsets.length; index++) {
    json.addAscii(index === 0 ? '{"' : ',{"');
    if (topics) {
      json.addAscii('topic":"');
      json.addAscii(topics[index] as string);
      json.addAscii('","');
    }
    json.addAscii('partition":');
    json.addInteger(partitions[index] as number);
    json.addAscii(',"offset":');
    json.addInteger(offsets[index] as number);
    json.addAscii('}');
  }
  json.addAscii(']}');
  return json.bytes().toString('latin1');
}

/** Renders one entry for each run of records that have consecutive offsets in one partition, or no offsets. */
export function renderRuns({ partitions, offsets }: WriteResult): string {
  const runs: { partition: number; offset: number; count: number }[] = [];
  let run: (typeof runs)[number] | undefined;
  for (let index = 0; index < offsets.length; index++) {
    const partition = partitions[index] as number;
    const offset = offsets[index] as number;
    if (run?.partition === partition && (offset === -1 || offset === run.offset + run.count)) run.count++;
    else {
      run = { partition, offset, count: 1 };
      runs.push(run);
    }
  }
  return JSON.stringify({ offsets: runs });
}
