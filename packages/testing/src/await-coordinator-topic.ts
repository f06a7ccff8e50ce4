import { setTimeout as sleep } from 'node:timers/promises';
import { Admin, type ConnectionOptions } from '@highwater/client';
import { hasCode } from '@highwater/client/internal';
import { COORDINATOR_TOPIC } from '@highwater/protocol/portable';

const LIMIT_MS = 10_000;
const POLL_MS = 20;

/**
 * Waits until `__coordinator` has all its replicas. The topic is created in a new cluster's first moments, and
 * gains replicas as brokers join, so a test that killed a broker sooner could take every group down. The wait ends
 * early if the cluster cannot be asked.
 */
export async function awaitCoordinatorTopic(connection: ConnectionOptions, brokers: number): Promise<void> {
  await using admin = new Admin(connection);
  const deadline = AbortSignal.timeout(LIMIT_MS);
  while (!deadline.aborted) {
    try {
      const [state] = (await admin.describeTopic(COORDINATOR_TOPIC)).partitions;
      if (state && !state.move && state.replicas.length >= Math.min(3, brokers)) return;
    } catch (error) {
      if (!hasCode(error, 'UNKNOWN_TOPIC_OR_PARTITION')) return;
    }
    await sleep(POLL_MS);
  }
}
