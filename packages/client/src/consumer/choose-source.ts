// Makes the source that a consumer's `subscribe` or `assign` asks for.

import { misuse } from '../checks.ts';
import type { Connection } from '../connection.ts';
import { checkOptionNames } from '../option-names.ts';
import { type Topic, topicNameOf } from '../topic.ts';
import { GroupSource } from './group-source.ts';
import { Membership } from './membership.ts';
import { PartitionSource } from './partition-source.ts';
import { checkList, checkPosition } from './positions.ts';
import type { ConsumerSettings } from './settings.ts';
import type { Source } from './source.ts';
import { Subscription } from './subscription.ts';
import type { AssignedPartition, ConsumerOptions, Position } from './types.ts';

type Identity = Pick<ConsumerOptions, 'group' | 'member'>;

export function subscribedSource(
  connection: Connection,
  settings: ConsumerSettings,
  { group, member }: Identity,
  wanted: readonly (string | RegExp | Topic)[],
): Source {
  if (wanted.length === 0) throw misuse('Subscribe to at least one topic.');
  const subscription = new Subscription(connection, wanted.map(topicNameOf<string | RegExp>));
  if (group !== undefined)
    return new GroupSource(
      connection,
      settings,
      new Membership(connection, settings, group, member),
      subscription,
    );
  if (settings.from === 'none') throw misuse(`from: 'none' needs a group.`);
  return new PartitionSource(connection, settings, subscription, []);
}

export function assignedSource(
  connection: Connection,
  settings: ConsumerSettings,
  { group }: Identity,
  partitions: readonly AssignedPartition<string | Topic>[],
): Source {
  if (group !== undefined) throw misuse('A group assigns its partitions. Use subscribe(), or no group.');
  const positions = checkList('assign', partitions).map((entry) => {
    checkOptionNames('An entry of assign', entry, { topic: true, partition: true, offset: true });
    const { offset = settings.from as Position } = entry;
    return checkPosition({ ...entry, offset });
  });
  return new PartitionSource(connection, settings, new Subscription(connection, []), positions);
}
