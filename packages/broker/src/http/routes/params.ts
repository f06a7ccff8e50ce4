// The parameters that the routes' paths have.

import { checkName, GROUP_NAME_FORM } from '@highwater/rpc';
import * as Type from 'typebox';

const Id = Type.Integer({ minimum: 0 });
const Name = Type.String({ description: `Any text of ${GROUP_NAME_FORM}.` });

export const BrokerParams = Type.Object({ id: Id });
export const TopicParams = Type.Object({ topic: Type.String() });
export const PartitionParams = Type.Object({ ...TopicParams.properties, partition: Id });
export const GroupParams = Type.Object({ group: Name });
export const MemberParams = Type.Object({ group: Name, member: Name });
export const QueueParams = Type.Object({
  queue: Type.String({
    description: `Any text of ${GROUP_NAME_FORM}, and of at most 1000 once it is percent-encoded.`,
  }),
});
export const QueueTopicParams = Type.Object({ ...QueueParams.properties, ...TopicParams.properties });
export const UserParams = Type.Object({ user: Type.String() });

/** Checks the names of a group, its member and a queue, whose form a schema cannot express. */
export function checkGroupNames({
  group,
  member,
  queue,
}: {
  group?: string;
  member?: string;
  queue?: string;
}): void {
  if (group !== undefined) checkName('group', group);
  if (member !== undefined) checkName('member', member);
  if (queue !== undefined) checkName('queue', queue);
}
