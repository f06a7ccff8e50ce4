import type { Clock } from '@highwater/runtime';
import { MemoryPool, type MemoryQueue, type MemoryShare } from '../../memory/pool.ts';

/** The memory for Kafka replies. All of them count in one share, and the fuller it is, the less may start. */
export interface ReplyMemory {
  readonly share: MemoryShare;
  /** Large fetches wait once replies fill `queued.max.response.bytes`. */
  readonly largeFetches: MemoryQueue;
  /** Small fetches get a quarter more, so that clients who leave large replies unread do not shut them out. */
  readonly smallFetches: MemoryQueue;
  /** Any request waits once replies take twice the setting, since the size of its reply is not known ahead. */
  readonly requests: MemoryQueue;
}

export function createReplyMemory(clock: Clock, settingBytes: number): ReplyMemory {
  const maxBytes = 2 * settingBytes;
  const pool = new MemoryPool(clock, maxBytes);
  const share = pool.addShare({ guaranteedBytes: maxBytes, maxBytes });
  return {
    share,
    largeFetches: pool.addQueue(() => share.usedBytes < settingBytes, true),
    smallFetches: pool.addQueue(() => share.usedBytes < 1.25 * settingBytes, true),
    requests: share.queue,
  };
}
