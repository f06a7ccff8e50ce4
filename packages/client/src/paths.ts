import { checkTopicName, HighwaterError } from '@highwater/protocol';

export function topicPath(topic: string): string {
  checkTopicName(topic ?? '');
  return `/v1/topics/${topic}`;
}

export function groupPath(group: string): string {
  return `/v1/groups/${segment('group', group)}`;
}

export function memberPath(group: string, member: string): string {
  return `${groupPath(group)}/members/${segment('member', member)}`;
}

function segment(kind: string, name: string): string {
  if (!name) throw new HighwaterError('INVALID_GROUP_ID', `A ${kind}'s name cannot be empty.`);
  return encodeURIComponent(name);
}
