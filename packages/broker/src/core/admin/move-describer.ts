import { changesOfMove, hostsOf, type PartitionMove, type PartitionState } from '@highwater/metadata';
import type { MoveDescription } from '@highwater/protocol';
import { partitionKey } from '@highwater/rpc';
import { describeOffline, describeUnrestored } from '../forwarding/outages.ts';
import type { LocalMetadata } from '../membership/local-metadata.ts';
import type { HealthContext } from '../monitoring/cluster-health.ts';
import { gatherReports, type Reports } from './topic-describer.ts';

/** Describes every move in progress, those of internal topics too. The sizes come from the leaders and the new brokers. */
export async function describeMoves(context: HealthContext): Promise<MoveDescription[]> {
  const { image } = context.metadata;
  const moving = [...image.topics.values()]
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((topic) =>
      [...image.partitionsOf(topic)]
        .filter(([, { move }]) => move)
        .sort(([a], [b]) => a - b)
        .map(([partition, state]) => ({
          topic: topic.name,
          partition,
          state,
          key: partitionKey(topic.id, partition),
        })),
    );
  const reports = await gatherReports(
    context,
    moving.map(({ key, state }) => [
      key,
      [...(state.leader === null ? [] : [state.leader]), ...(state.move?.copying ?? [])],
    ]),
  );
  return moving.map(({ topic, partition, state, key }) => {
    const move = state.move as PartitionMove;
    const blocked = whyBlocked(context.metadata, state, move, reports(key));
    return {
      topic,
      partition,
      original: [...move.original],
      ...changesOfMove(state),
      ...progressOf(state, move, reports(key)),
      throttleBytesPerSecond: move.throttle ?? null,
      ...(blocked && { blocked }),
    };
  });
}

function progressOf(
  state: PartitionState,
  { copying }: PartitionMove,
  reports: Reports,
): Pick<MoveDescription, 'phase' | 'totalBytes' | 'copiedBytes'> {
  const { adding } = changesOfMove(state);
  const begun = adding.filter((id) => hostsOf(state).includes(id));
  let phase: MoveDescription['phase'] = begun.length === 0 ? 'queued' : 'copying';
  if (begun.length === adding.length && copying.length === 0) phase = 'switching';
  const sizeBytes = state.leader === null ? undefined : reports(state.leader)?.sizeBytes;
  if (sizeBytes === undefined) return { phase, totalBytes: null, copiedBytes: null };
  const copiedBy = (id: number): number =>
    copying.includes(id) ? Math.min(sizeBytes, reports(id)?.sizeBytes ?? 0) : sizeBytes;
  return {
    phase,
    totalBytes: sizeBytes * adding.length,
    copiedBytes: begun.reduce((sum, id) => sum + copiedBy(id), 0),
  };
}

function whyBlocked(
  metadata: LocalMetadata,
  state: PartitionState,
  { original, target, copying }: PartitionMove,
  reports: Reports,
): string | undefined {
  const { image } = metadata;
  const frozen = describeUnrestored(metadata, state);
  if (frozen) return frozen.reason;
  if (state.leader === null) return `It has no leader. ${describeOffline(image, state).reason}`;
  const down = target.filter((id) => !image.isLive(id));
  const absent = down.filter((id) => !original.includes(id));
  if (absent.length > 0) return `It waits for broker ${absent.join(' and ')} to start.`;
  const faulty = copying.find((id) => reports(id)?.fault);
  if (faulty !== undefined) return `Broker ${faulty} cannot copy it. ${reports(faulty)?.fault}`;

  const running = state.replicas.filter((id) => image.isLive(id));
  if (running.length < Math.min(state.min_isr, Math.ceil(state.replicas.length / 2))) {
    const stopped = state.replicas.filter((id) => !running.includes(id));
    return `Too few of its replicas are running to agree on a change. Start broker ${stopped.join(' or ')}, with an empty disk if need be.`;
  }
  const inSync = state.isr.filter((id) => original.includes(id)).length;
  if (down.length > 0 && target.length - down.length < Math.min(inSync, target.length))
    return `It would be left with fewer copies in sync, so it waits for broker ${down.join(' or ')} to start.`;
  return undefined;
}
