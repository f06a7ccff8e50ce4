import { type Failure, toFailure } from '@highwater/protocol';
import {
  AcquireRecords,
  type Availability,
  AwaitAvailable,
  type AwaitAvailableRequest,
  DescribeSharePartitions,
  GiveBackRecords,
  type PartitionKey,
  RedriveDeadLetters,
  ResetSharePartition,
  type Route,
  SettleRecords,
} from '@highwater/rpc';
import { Notifier } from '@highwater/runtime';
import type { QueueContext } from '../context.ts';
import type { SharePartition } from '../share-partition/share-partition.ts';
import type { SharePartitions } from './share-partitions.ts';

/** How long a call waits for a share partition to load. Its caller then asks again. */
const LOAD_WAIT_MS = 1000;
/** A call about several partitions waits less, so that one of them holds up the others only briefly. */
const SHARED_WAIT_MS = 200;

/** Makes a call of `rpc/routes/queues.ts` at a leader, which may be this broker. */
export type CallLeader = <Request extends object, Reply extends object>(
  leader: number,
  route: Route<Request, Reply>,
  request: Request,
  timeoutMs: number,
) => Promise<Reply>;

/** Answers other brokers' calls about this broker's share partitions. Call it before the transport listens. */
export function serveSharePartitions(context: QueueContext, partitions: SharePartitions): CallLeader {
  const { transport, router, metadata, brokerId } = context;
  const handlers = new Map<string, (request: never) => Promise<object>>();
  const handle = <Request extends object, Reply extends object>(
    route: Route<Request, Reply>,
    handler: (request: Request) => Promise<Reply>,
  ): void => {
    handlers.set(route.name, handler);
    transport.handle(route, handler);
  };
  const open = (key: PartitionKey): Promise<SharePartition> => partitions.open(key, LOAD_WAIT_MS);

  handle(AwaitAvailable, async (request) => ({
    partitions: await awaitAvailable(context, partitions, request),
  }));
  handle(AcquireRecords, async (request) => {
    const partition = await open(request.key);
    const { token, ranges, batches } = await partition.acquire(request);
    const { availableCount, averageRecordBytes } = partition;
    return { token, ranges, batches, availableCount, averageRecordBytes };
  });
  handle(GiveBackRecords, async ({ key, member }) => {
    await (await open(key)).giveBackWhere((lock) => lock.member === member);
    return {};
  });
  handle(SettleRecords, async ({ key, callId, settlements }) => ({
    refused: await (await open(key)).settle(callId, settlements),
  }));
  handle(RedriveDeadLetters, async ({ key }) => (await open(key)).redrive());
  handle(ResetSharePartition, async ({ key, offset }) => {
    // Only a leader that has loaded is sure of the high watermark, which limits the offset.
    await open(key);
    const loader = partitions.loaderOf(key);
    loader.reset(offset);
    await loader.open(5 * LOAD_WAIT_MS);
    return {};
  });
  handle(DescribeSharePartitions, async ({ keys, stamp }) => {
    await metadata.awaitChange(stamp, { timeoutMs: LOAD_WAIT_MS });
    const describing = keys.map(async (key) => {
      const partition = await open(key);
      await partition.whenFilled(LOAD_WAIT_MS);
      return partition.describe();
    });
    return { partitions: await Promise.all(describing.map((summary) => summary.catch(toFailure))) };
  });

  return (leader, route, request, timeoutMs) => {
    if (leader !== brokerId) return router.call(leader, route, request, { timeoutMs });
    return handlers.get(route.name)?.(request as never) as Promise<never>;
  };
}

async function awaitAvailable(
  { clock }: QueueContext,
  partitions: SharePartitions,
  { keys, waitMs }: AwaitAvailableRequest,
): Promise<(Availability | Failure)[]> {
  const opening = keys.map(async (key) => {
    const partition = await partitions.open(key, SHARED_WAIT_MS);
    // A record that was acknowledged before the call may still be on its way from the log.
    if (partition.isFilling && partition.availableCount === 0)
      await partition.whenAvailableOrFilled(SHARED_WAIT_MS);
    return partition;
  });
  const opened = await Promise.all(opening.map((partition) => partition.catch(toFailure)));
  const loaded = opened.filter((partition): partition is SharePartition => !('code' in partition));
  if (
    waitMs > 0 &&
    loaded.length > 0 &&
    !loaded.some(({ availableCount, ended }) => availableCount > 0 || ended)
  ) {
    const woken = new Notifier(clock);
    const stops = loaded.map(({ changed }) => changed.listen(() => woken.notify()));
    await woken.wait(loaded.length < opened.length ? Math.min(waitMs, SHARED_WAIT_MS) : waitMs);
    for (const stop of stops) stop();
  }
  return opened.map((partition) => {
    if ('code' in partition) return partition;
    const { failure, availableCount, averageRecordBytes } = partition;
    return failure ?? { availableCount, averageRecordBytes };
  });
}
