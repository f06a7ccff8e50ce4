import type { TopicRecord } from '@highwater/metadata';
import { type PartitionKey, partitionKey } from '@highwater/rpc';
import { type Clock, Notifier } from '@highwater/runtime';
import { LogDamagedError, LogFailedError } from '@highwater/storage';
import type { Leadership } from '../leader/leadership.ts';
import type { Replica } from '../replica.ts';
import type { ReplicaManager } from '../replica-manager.ts';

/** A partition that this broker leads. */
export interface Led {
  readonly replica: Replica;
  readonly leadership: Leadership;
}

export type NotLeaderCode =
  'UNKNOWN_TOPIC_OR_PARTITION' | 'NOT_LEADER_OR_FOLLOWER' | 'FENCED_LEADER_EPOCH' | 'UNKNOWN_LEADER_EPOCH';

/**
 * Finds a partition that this broker leads, or gives Kafka's error code for why not. A negative `leaderEpoch` is not
 * checked.
 */
export function findLed(
  { replicas }: { readonly replicas: ReplicaManager },
  topic: TopicRecord | undefined,
  partition: number,
  leaderEpoch = -1,
): Led | NotLeaderCode {
  if (!topic || partition < 0 || partition >= topic.partition_count) return 'UNKNOWN_TOPIC_OR_PARTITION';
  const replica = replicas.get(partitionKey(topic.id, partition));
  if (!replica) return 'NOT_LEADER_OR_FOLLOWER';
  if (leaderEpoch >= 0 && leaderEpoch !== replica.state.leader_epoch)
    return leaderEpoch < replica.state.leader_epoch ? 'FENCED_LEADER_EPOCH' : 'UNKNOWN_LEADER_EPOCH';
  const { leadership } = replica;
  return leadership ? { replica, leadership } : 'NOT_LEADER_OR_FOLLOWER';
}

/**
 * The metadata names a new partition's leader before that broker has opened the log. This moves such logs to the front
 * of the queue, and resolves once they are open or at the timeout. Returns undefined if there is nothing to wait for.
 */
export function openFirst(
  { replicas }: { readonly replicas: ReplicaManager },
  keys: readonly PartitionKey[],
  { brokerId, clock, timeoutMs }: { brokerId: number; clock: Clock; timeoutMs: number },
): Promise<void> | undefined {
  const opening = [...new Set(keys)].flatMap((key) => {
    const replica = replicas.get(key);
    const isAwaited = replica?.state.leader === brokerId && !replica.storage.log;
    return (isAwaited && replicas.folders.prioritize(replica.id)) || [];
  });
  if (opening.length === 0) return undefined;
  const opened = new Notifier(clock);
  void Promise.all(opening).then(() => opened.notify());
  return opened.wait(timeoutMs);
}

/**
 * Awaits a read, and resolves to undefined if the leadership ended meanwhile. A read that finds the log faulty ends it.
 */
export async function whileLeading<Result>(
  { replica, leadership }: Led,
  reading: Promise<Result>,
): Promise<Result | undefined> {
  try {
    const result = await reading;
    return leadership.ended ? undefined : result;
  } catch (error) {
    if (error instanceof LogDamagedError || error instanceof LogFailedError)
      replica.fail(leadership.log, error);
    else if (!leadership.ended) throw error;
    return undefined;
  }
}

/** Resolves once `isEnough` holds after a change to one of the partitions, at the timeout, or on abort. */
export function watch<Watched extends { readonly led: Led }>(
  partitions: readonly Watched[],
  isEnough: (changed: Watched) => boolean,
  { clock, timeoutMs, signal }: { clock: Clock; timeoutMs: number; signal?: AbortSignal },
): Promise<void> {
  return new Promise((resolve) => {
    const finish = (): void => {
      timer.cancel();
      for (const stop of stops) stop();
      signal?.removeEventListener('abort', finish);
      resolve();
    };
    const timer = clock.after(timeoutMs, finish);
    const stops = partitions.map((watched) =>
      watched.led.leadership.changed.listen(() => {
        if (isEnough(watched)) finish();
      }),
    );
    signal?.addEventListener('abort', finish);
  });
}
