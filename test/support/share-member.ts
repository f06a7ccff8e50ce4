import {
  type RequestInput,
  type ResponseOf,
  ShareAcknowledge,
  ShareFetch,
  ShareGroupHeartbeat,
} from '@highwater/protocol/kafka';
import { valuesOf } from './kafka-records.ts';
import type { WireClient } from './kafka-wire.ts';

export const GAP = 0;
export const ACCEPT = 1;
export const RELEASE = 2;
export const REJECT = 3;
export const RENEW = 4;

/** The fields of a ShareFetch that renews locks. */
export const RENEWING = { isRenewAck: true, maxWaitMs: 0, minBytes: 0, maxBytes: 0, maxRecords: 0 };

type Range = readonly [firstOffset: number, lastOffset: number, ...acknowledgeTypes: number[]];
/** The partitions that a request names, each with the ranges that it acknowledges. */
export type Named = Readonly<Record<number, readonly Range[]>>;

/** Builds one member's share group requests for one topic, and counts the epochs of its share session. */
export class ShareRequests {
  readonly groupId: string;
  readonly memberId: string;
  readonly topicId: string;
  epoch = 0;

  constructor(groupId: string, memberId: string, topicId: string) {
    this.groupId = groupId;
    this.memberId = memberId;
    this.topicId = topicId;
  }

  heartbeatRequest(memberEpoch: number, subscribedTopicNames: string[] | null = null) {
    return { groupId: this.groupId, memberId: this.memberId, memberEpoch, subscribedTopicNames };
  }

  /** A request that gives its own epoch does not count. */
  acknowledgeRequest(named: Named, more: Partial<RequestInput<typeof ShareAcknowledge>> = {}) {
    const { groupId, memberId, topicId } = this;
    const partitions = Object.entries(named).map(([partition, ranges]) => ({
      partitionIndex: Number(partition),
      acknowledgementBatches: ranges.map(([firstOffset, lastOffset, ...acknowledgeTypes]) => ({
        firstOffset,
        lastOffset,
        acknowledgeTypes,
      })),
    }));
    const topics = partitions.length > 0 ? [{ topicId, partitions }] : [];
    return { groupId, memberId, shareSessionEpoch: more.shareSessionEpoch ?? this.epoch++, topics, ...more };
  }

  fetchRequest(named: Named, more: Partial<RequestInput<typeof ShareFetch>> = {}) {
    const limits = { maxWaitMs: 10_000, minBytes: 1, maxRecords: 100, batchSize: 100 };
    return { ...limits, forgottenTopicsData: [], ...this.acknowledgeRequest(named, more) };
  }
}

/** A share group's member that sends exactly what it is told to. */
export class ShareMember extends ShareRequests implements Disposable {
  readonly client: WireClient;

  constructor(client: WireClient, groupId: string, memberId: string, topicId: string) {
    super(groupId, memberId, topicId);
    this.client = client;
  }

  heartbeat(...request: Parameters<ShareRequests['heartbeatRequest']>) {
    return this.client.call(ShareGroupHeartbeat, 1, this.heartbeatRequest(...request));
  }

  fetch(named: Named = {}, more: Partial<RequestInput<typeof ShareFetch>> = {}) {
    return this.client.call(ShareFetch, 2, this.fetchRequest(named, more));
  }

  acknowledge(...request: Parameters<ShareRequests['acknowledgeRequest']>) {
    return this.client.call(ShareAcknowledge, 2, this.acknowledgeRequest(...request));
  }

  [Symbol.dispose](): void {
    this.client.close();
  }
}

export function partitionsIn<Partition>({ responses }: { responses: { partitions: Partition[] }[] }) {
  return responses.flatMap(({ partitions }) => partitions);
}

/** Each acquired record's value and delivery count, such as `a#1`. The reply must hold no other record. */
export function deliveriesIn(reply: ResponseOf<typeof ShareFetch>): string[] {
  return partitionsIn(reply).flatMap(({ records, acquiredRecords }) => {
    const counts = acquiredRecords.flatMap(({ firstOffset, lastOffset, deliveryCount }) =>
      Array(lastOffset - firstOffset + 1).fill(deliveryCount),
    );
    return valuesOf(records).map((value, index) => `${value}#${counts[index]}`);
  });
}
