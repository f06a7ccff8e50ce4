import type { Failure } from '@highwater/protocol';
import {
  DeleteRecords,
  DescribeProducers,
  Fetch,
  ListOffsets,
  Metadata,
  OffsetForLeaderEpoch,
  Produce,
  type RequestOf,
  ZERO_UUID,
} from '@highwater/protocol/kafka';
import { HANG_UP } from '../handler.ts';
import {
  defineRule,
  filterItems,
  type GuardedRequest,
  type ItemLists,
  mapReply,
  perItemRule,
  type Rule,
  refusePartitions,
  withHandler,
} from './rule.ts';

const metadata = defineRule(Metadata, (guarded) => {
  const { request, caller, context } = guarded;
  const { access } = context;
  const pass: typeof guarded.pass = (allowed) =>
    mapReply<typeof Metadata>(guarded.pass(allowed), (reply) => {
      // In version 0 an empty list asks for all topics.
      const isEmptied = allowed.topics?.length === 0 && allowed !== request;
      const topics = reply.topics.filter(
        ({ name }) => name === null || caller.may('describe', 'topic', name),
      );
      return { ...reply, topics: isEmptied ? [] : topics };
    });
  return filterItems(withHandler(pass, guarded), {
    from: 'topics',
    to: 'topics',
    whyNot({ name: given, topicId }) {
      const name = topicId === ZERO_UUID ? (given ?? '') : context.topics.byId(topicId)?.name;
      if (name === undefined) return undefined;
      const denial = caller.whyNot('describe', 'topic', name);
      return denial ?? (request.allowAutoTopicCreation ? access.whyNotAutoCreate(caller, name) : undefined);
    },
    refuse: (topic, { errorCode }) => ({ ...topic, errorCode, partitions: [] }),
  });
});

const produce = defineRule(Produce, (guarded) => {
  const { request, caller } = guarded;
  const { transactionalId, acks } = request;
  const ofAll =
    transactionalId === null ? undefined : caller.whyNot('write', 'transactionalId', transactionalId);
  let isAnyRefused = false;
  const answering = filterItems(guarded, {
    from: 'topicData',
    to: 'responses',
    whyNot: ({ name }) => ofAll ?? caller.whyNot('write', 'topic', name),
    refuse({ name, partitionData }, { errorCode }) {
      isAnyRefused = true;
      return {
        name,
        partitionResponses: partitionData.map(({ index }) => ({ index, errorCode, baseOffset: -1 })),
      };
    },
  });
  // A producer with acks=0 reads no reply, so only a closed connection tells it of the refusal.
  return isAnyRefused && acks === 0 ? Promise.resolve(answering).then(() => HANG_UP) : answering;
});

type FetchedTopic = RequestOf<typeof Fetch>['topics'][number];

function whyNotFetch(
  { topic, topicId }: FetchedTopic,
  { caller, context }: GuardedRequest<typeof Fetch>,
): Failure | undefined {
  const name = context.version >= 13 ? context.topics.byId(topicId)?.name : topic;
  return name === undefined ? undefined : caller.whyNot('read', 'topic', name);
}

const FETCHES: ItemLists<typeof Fetch, 'topics', 'responses'> = {
  from: 'topics',
  to: 'responses',
  whyNot: whyNotFetch,
  refuse: ({ topic, topicId, partitions }, { errorCode }) => ({
    topic,
    topicId,
    partitions: partitions.map(({ partition }) => ({
      partitionIndex: partition,
      errorCode,
      highWatermark: -1,
      abortedTransactions: null,
      records: [],
    })),
  }),
};

const fetch = defineRule(Fetch, (guarded) => {
  // A right can be taken away while a fetch waits.
  const pass: typeof guarded.pass = (allowed) =>
    Promise.resolve(guarded.pass(allowed)).then((answer) =>
      allowed.topics.some((topic) => whyNotFetch(topic, guarded)) ? HANG_UP : answer,
    );
  return filterItems(withHandler(pass, guarded), FETCHES);
});

export const RECORD_RULES: readonly Rule[] = [
  metadata,
  produce,
  fetch,
  perItemRule(ListOffsets, {
    from: 'topics',
    to: 'topics',
    whyNot: ({ name }, { caller }) => caller.whyNot('describe', 'topic', name),
    refuse: refusePartitions,
  }),
  perItemRule(OffsetForLeaderEpoch, {
    from: 'topics',
    to: 'topics',
    whyNot: ({ topic }, { caller }) => caller.whyNot('describe', 'topic', topic),
    refuse: ({ topic, partitions }, { errorCode }) => ({
      topic,
      partitions: partitions.map(({ partition }) => ({ partition, errorCode })),
    }),
  }),
  perItemRule(DeleteRecords, {
    from: 'topics',
    to: 'topics',
    whyNot: ({ name }, { caller }) => caller.whyNot('delete', 'topic', name),
    refuse: ({ name, partitions }, { errorCode }) => ({
      name,
      partitions: partitions.map(({ partitionIndex }) => ({ partitionIndex, errorCode, lowWatermark: -1 })),
    }),
  }),
  perItemRule(DescribeProducers, {
    from: 'topics',
    to: 'topics',
    whyNot: ({ name }, { caller }) => caller.whyNot('read', 'topic', name),
    refuse: ({ name, partitionIndexes }, { errorCode }) => ({
      name,
      partitions: partitionIndexes.map((partitionIndex) => ({
        partitionIndex,
        errorCode,
        activeProducers: [],
      })),
    }),
  }),
];
