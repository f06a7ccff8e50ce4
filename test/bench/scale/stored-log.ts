import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { systemClock } from '@highwater/runtime/system';
import { type LogConfig, nodeDisk, openLogDirectory } from '@highwater/storage';
import type { Cluster } from '@highwater/testing';
import { api } from '../../support/api.ts';

const SYNC_BYTES = 64 << 20;

const CONFIG: LogConfig = {
  segmentBytes: 1 << 30,
  segmentMs: Number.POSITIVE_INFINITY,
  indexIntervalBytes: 4096,
  delete: true,
  retentionMs: -1,
  retentionBytes: -1,
  maxTimestampAheadMs: 0,
  compact: false,
  deleteRetentionMs: 0,
  minCompactionLagMs: 0,
  minCleanableDirtyRatio: 1,
  producerIdExpirationMs: Number.POSITIVE_INFINITY,
};

export interface Filling {
  topic: string;
  sizeBytes: number;
  segmentBytes?: number;
  /** Undefined ends the filling early. */
  batchAt(offset: number): Buffer | undefined;
}

/**
 * Stops a cluster's only broker, and appends to partition 0 of its topics through the storage package, which
 * is far cheaper than producing. Gives each log's folder and end offset.
 */
export async function fillLogs(cluster: Cluster, fillings: Filling[]) {
  const topics = await Promise.all(fillings.map(({ topic }) => api(cluster.url, `/topics/${topic}`)));
  await cluster.kill(1, 'SIGTERM');
  const path = cluster.logDirOf(1);
  const directory = await openLogDirectory({
    disk: nodeDisk,
    clock: systemClock,
    path,
    brokerId: 1,
    newId: randomUUID,
    onNotice: console.warn,
  });
  const logs = [];
  for (const [index, filling] of fillings.entries()) {
    const { topic, sizeBytes, segmentBytes = CONFIG.segmentBytes, batchAt } = filling;
    const { id: topicId, partitions } = topics[index];
    const log = await directory.openLog({ topic, topicId, partition: 0 }, { ...CONFIG, segmentBytes });
    for (let hasMore = true; hasMore && log.sizeBytes < sizeBytes; ) {
      for (let leftBytes = Math.min(SYNC_BYTES, sizeBytes - log.sizeBytes); leftBytes > 0; ) {
        const batch = batchAt(log.endOffset);
        hasMore = batch !== undefined;
        if (!batch) break;
        log.appendAsLeader(batch, partitions[0].leaderEpoch);
        leftBytes -= batch.length;
      }
      await log.sync();
    }
    log.highWatermark = log.endOffset;
    await log.close();
    logs.push({ folder: join(path, `${topic}-0`), endOffset: log.endOffset });
  }
  await directory.close();
  return logs;
}
