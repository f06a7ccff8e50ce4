import {
  CommitCursor,
  decodeCursor,
  digestOf,
  HeartbeatMember,
  ListGroups,
  partitionKey,
  RemoveMember,
} from '@highwater/rpc';
import type { ConsumerApi } from '../consumer-api.ts';
import type { OnceJoined } from '../forwarding/context.ts';
import type { GroupContext } from './context.ts';
import { deleteGroup, describeGroup, resetOffsets } from './group-admin.ts';
import { checkHeardOf, checkLiveOffsets, listOffsets, namePartitions } from './offsets.ts';
import { Poll } from './poll.ts';

/** The broker's side of HTTP consumer groups. It keeps no state: that is in the members' cursors and in the coordinator. */
export function createConsumers(context: GroupContext, onceJoined: OnceJoined): ConsumerApi {
  const { router, coordinator, multiReader } = context;

  const commit: ConsumerApi['commit'] = async ({ group, member }, cursor, given) => {
    const decoded = decodeCursor(cursor, digestOf(group, member));
    checkHeardOf(context, given ?? [], decoded);
    const { live, gone } = await checkLiveOffsets(context, given ?? [], decoded);
    const offsets = given && live;
    const reply = await coordinator.call(CommitCursor, { group, member, cursor, offsets });
    if (reply.refused.length === 0) return { refused: gone };
    const refusals = new Map(reply.refused.map(([key, offset, reason]) => [key, { offset, reason }]));
    const refused = namePartitions(context)(refusals.keys()).flatMap(({ topic, topicId, partition }) => {
      const refusal = refusals.get(partitionKey(topicId, partition));
      return refusal ? [{ topic, partition, ...refusal }] : [];
    });
    return { refused: [...refused, ...gone] };
  };

  return {
    findTopic: onceJoined(async (name) => {
      const { id, partition_count } = router.topic(name);
      return { id, partitionCount: partition_count };
    }),
    listOffsets: onceJoined(async (name, position, isolation) => {
      const topic = router.topic(name);
      return { topicId: topic.id, offsets: await listOffsets(context, topic, position, isolation) };
    }),
    readMany: onceJoined((positions, limits, signal) => multiReader.read(positions, limits, signal)),

    poll: onceJoined(async (request, signal) => new Poll(context, request, signal).run()),
    commit: onceJoined(commit),
    heartbeat: onceJoined(({ group, member }, cursor) =>
      coordinator.call(HeartbeatMember, { group, member, cursor }),
    ),
    leave: onceJoined(async ({ group, member }, cursor, commitFirst) => {
      // The commit is a call of its own, so that the member hears if it can no longer be made.
      if (cursor !== undefined && commitFirst) await commit({ group, member }, cursor);
      await coordinator.call(RemoveMember, { group, member, cursor });
    }),

    listGroups: onceJoined(async () => (await coordinator.call(ListGroups, {})).groups),
    describeGroup: onceJoined((group) => describeGroup(context, group)),
    deleteGroup: onceJoined((group) => deleteGroup(context, group)),
    resetOffsets: onceJoined((reset) => resetOffsets(context, reset)),
  };
}
