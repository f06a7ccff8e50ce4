import type { RequestOf, ShareAcknowledge } from '@highwater/protocol/kafka';
import { type PartitionKey, partitionKey } from '@highwater/rpc';
import { getOrInsert } from '@highwater/runtime';
import type { AcknowledgementBatch, AcknowledgeType } from '../../core/kafka-api.ts';
import { refuse, type Status, SUCCESS } from '../admin/outcomes.ts';
import type { RequestContext } from '../handler.ts';
import { configOf, partitionRefusalOf } from './groups.ts';
import type { SessionPartition } from './session-partition.ts';
import type { ShareSession } from './share-sessions.ts';

type Request = Pick<RequestOf<typeof ShareAcknowledge>, 'topics' | 'isRenewAck'>;
type WireBatch = Request['topics'][number]['partitions'][number]['acknowledgementBatches'][number];

/** In the order of their numbers on the wire. */
const TYPES: readonly AcknowledgeType[] = ['gap', 'accept', 'release', 'reject', 'renew'];
/** No member can hold this many records of one partition, so a wider range is refused before any is looked up. */
const MAX_OFFSETS = 1_000_000;

export interface NamedPartition {
  readonly topicId: string;
  readonly partition: number;
  readonly batches: WireBatch[];
}

export interface Acknowledged extends NamedPartition {
  readonly status: Status;
}

/** The partitions of a request, each once. */
export function namedPartitions({ topics }: Request): NamedPartition[] {
  const named = new Map<PartitionKey, NamedPartition>();
  for (const { topicId, partitions } of topics) {
    for (const { partitionIndex: partition, acknowledgementBatches } of partitions) {
      const key = partitionKey(topicId, partition);
      const { batches } = getOrInsert(named, key, () => ({ topicId, partition, batches: [] }));
      for (const batch of acknowledgementBatches) batches.push(batch);
    }
  }
  return [...named.values()];
}

/**
 * Applies each partition's acknowledgements, all or none. Those for an open share partition take effect before this
 * returns, so records that are acquired in the same tick share their replicated write.
 */
export function acknowledgeAll(
  session: ShareSession,
  partitions: readonly NamedPartition[],
  { isRenewAck }: Request,
  context: RequestContext,
): Promise<Acknowledged[]> {
  const acknowledge = async (target: SessionPartition, wire: readonly WireBatch[]): Promise<Status> => {
    const batches = checkBatches(wire, isRenewAck);
    const finding = target.find(context);
    const found = finding instanceof Promise ? await finding : finding;
    if ('errorCode' in found) return found;
    if (isRenewAck && !configOf(session.group, context)['share.renew.acknowledge.enable'] && renews(batches))
      refuse('INVALID_RECORD_STATE', 'The group does not renew locks (share.renew.acknowledge.enable).');
    if (batches.length > 0) await found.acknowledge(session.member, batches);
    return SUCCESS;
  };
  return Promise.all(
    partitions.map(async (named) => {
      const target = session.partitionOf(named.topicId, named.partition);
      const status = await acknowledge(target, named.batches).catch((error: unknown) =>
        partitionRefusalOf(error, context),
      );
      return { ...named, status };
    }),
  );
}

function checkBatches(wire: readonly WireBatch[], mayRenew: boolean): AcknowledgementBatch[] {
  let nextOffset = 0;
  let offsetCount = 0;
  const batches = wire.map(({ firstOffset, lastOffset, acknowledgeTypes }) => {
    if (firstOffset < nextOffset || lastOffset < firstOffset || !Number.isSafeInteger(lastOffset))
      invalid('Acknowledged ranges must ascend from 0 to below 2^53, and must not overlap.');
    const count = lastOffset - firstOffset + 1;
    nextOffset = lastOffset + 1;
    offsetCount += count;
    if (offsetCount > MAX_OFFSETS) invalid(`A partition's ranges may span up to ${MAX_OFFSETS} offsets.`);
    if (acknowledgeTypes.length !== 1 && acknowledgeTypes.length !== count)
      invalid('A range needs one acknowledge type, or one for each of its offsets.');
    const types = acknowledgeTypes.map(
      (type) => TYPES[type] ?? invalid(`There is no acknowledge type ${type}.`),
    );
    return { firstOffset, lastOffset, types };
  });
  if (!mayRenew && renews(batches)) invalid('A request that renews locks must set isRenewAck (KIP-1222).');
  return batches;
}

function renews(batches: readonly AcknowledgementBatch[]): boolean {
  return batches.some(({ types }) => types.includes('renew'));
}

function invalid(message: string): never {
  refuse('INVALID_REQUEST', message);
}
