import { setTimeout as sleep } from 'node:timers/promises';
import { Admin, type ConnectionOptions } from '@highwater/client';
import { HighwaterError } from '@highwater/protocol/portable';

const LIMIT_MS = 10_000;
const POLL_MS = 20;

/**
 * `__coordinator` is made in a new cluster's first moments, and spreads if brokers come late. A test that
 * killed its first broker sooner would take every group down. A cluster that cannot be asked is left as it is.
 */
export async function awaitCoordinatorTopic(connection: ConnectionOptions, brokers: number): Promise<void> {
  await using admin = new Admin(connection);
  for (
    const deadlineMs = performance.now() + LIMIT_MS;
    performance.now() < deadlineMs;
    await sleep(POLL_MS)
  ) {
    try {
      const [state] = (await admin.describeTopic('__coordinator')).partitions;
      if (state && !state.move && state.replicas.length >= Math.min(3, brokers)) return;
    } catch (error) {
      if (!(error instanceof HighwaterError) || error.code !== 'UNKNOWN_TOPIC_OR_PARTITION') return;
    }
  }
}
