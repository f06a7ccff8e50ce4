import type { Clock } from '@highwater/runtime';
import { LogDamagedError, LogFailedError } from '@highwater/storage';
import type { Leadership } from '../leader/leadership.ts';
import type { Replica } from '../replica.ts';

/** A partition that this broker leads. */
export interface LeaderPartition {
  readonly replica: Replica;
  readonly leadership: Leadership;
}

/**
 * Awaits a read, and resolves to undefined if the leadership ended meanwhile. A read that finds the log faulty ends it.
 */
export async function whileLeading<Result>(
  { replica, leadership }: LeaderPartition,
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
export function watch<Watched extends { readonly leader: LeaderPartition }>(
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
      watched.leader.leadership.changed.listen(() => {
        if (isEnough(watched)) finish();
      }),
    );
    signal?.addEventListener('abort', finish);
  });
}
