// The paths of the HTTP API. Each function checks the name that it puts into the path.

import { type AclFilter, checkTopicName, HighwaterError } from '@highwater/protocol/portable';
import { shown } from './checks.ts';
import { type Topic, topicNameOf } from './topic.ts';

export function topicPath(topic: string | Topic): string {
  return `/v1/topics/${checkedName(topic)}`;
}

/** The registry's subject for a topic's values. */
export function valueSubjectPath(topic: string | Topic): string {
  return `/subjects/${checkedName(topic)}-value`;
}

function checkedName(given: string | Topic): string {
  const topic = topicNameOf(given);
  if (typeof topic !== 'string')
    throw new HighwaterError('INVALID_TOPIC_EXCEPTION', `The topic is ${shown(topic)}. Use its name.`);
  checkTopicName(topic);
  return topic;
}

export function groupPath(group: string): string {
  return `/v1/groups/${segment('group', group)}`;
}

export function queueTopicPath(queue: string, topic: string | Topic): string {
  return `${queuePath(queue)}/topics/${segment('topic', topicNameOf(topic))}`;
}

export function queuePath(queue: string): string {
  return `/v1/queues/${segment('queue', queue)}`;
}

export function memberPath(group: string, member: string): string {
  return `${groupPath(group)}/members/${segment('member', member)}`;
}

export function userPath(user: string): string {
  if (!user) throw new HighwaterError('UNACCEPTABLE_CREDENTIAL', "A user's name cannot be empty.");
  return `/v1/users/${encodeURIComponent(user)}`;
}

export function aclsPath(filter: AclFilter): string {
  const given = Object.entries(filter).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return `/v1/acls?${new URLSearchParams(given)}`;
}

function segment(kind: string, name: string): string {
  if (!name) throw new HighwaterError('INVALID_GROUP_ID', `A ${kind}'s name cannot be empty.`);
  return encodeURIComponent(name);
}
