import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/** The bytes between collections: enough for most buffers to have been sent, and below V8's own limits. */
const COLLECTION_BYTES = 6 * 1024 * 1024;
const HEAP_GROWING_PERCENT = 250;

/**
 * V8 paces minor collections by the objects that are made, and a megabyte of records makes few. Their dead
 * buffers then pile up, and bring on a full collection for each few megabytes. This returns a function that
 * takes the size of each buffer that is not reused, and paces minor collections by those sizes.
 */
export function paceBufferCollection(): (sizeBytes: number) => void {
  // Buffers in flight count against the old generation's room to grow, which is small for a small heap.
  setFlagsFromString(`--heap-growing-percent=${HEAP_GROWING_PERCENT}`);
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc') as (options: { type: 'minor' }) => void;
  let isFirst = true;
  let passedBytes = 0;
  return (sizeBytes) => {
    passedBytes += sizeBytes;
    if (passedBytes < COLLECTION_BYTES) return;
    passedBytes = 0;
    // glibc keeps free memory up to twice the largest block that was freed, and must fault the rest in again.
    // This block is never touched. Once it has gone, one collection's buffers stay at hand for the next reads.
    if (isFirst) Buffer.allocUnsafeSlow(2 * COLLECTION_BYTES);
    isFirst = false;
    collect({ type: 'minor' });
  };
}
