import type { TopicRecord } from '@highwater/metadata';
import { digestOf, type KeyUse, RecogniseKey } from '@highwater/rpc';
import type { KeyIdentity } from './api.ts';
import type { ActiveLink } from './membership/active-link.ts';

/** A plain write's key belongs to its user and its topic. A topic that is made anew has another id, and so no keys. */
export function writeKeyUse(identity: KeyIdentity, topic: TopicRecord): KeyUse {
  const { key, user, spelling = key } = identity;
  const digest = user === undefined ? digestOf(topic.id, key) : digestOf(topic.id, user, key);
  // Key bindings in the coordinator's format 1 hold a digest of the fingerprint, and a repeat must match those too.
  const fingerprint = digestOf(identity.fingerprint);
  return useOf({ ...identity, fingerprint }, digest, digestOf(topic.id, spelling), [topic]);
}

/** A transaction's key belongs to its user alone. */
export function transactionKeyUse(identity: KeyIdentity, topics: readonly TopicRecord[]): KeyUse {
  const { key, user, spelling = key } = identity;
  const prefix = user === undefined ? '' : `${user}:`;
  return useOf(identity, digestOf(prefix + key), digestOf(prefix + spelling), topics);
}

/**
 * Throws the refusal, unless the request repeats an earlier one with the same key. A repeat passed the topic's checks when
 * it was first sent. To refuse it under settings that have since become stricter would tell its sender that nothing was stored.
 */
export async function throwUnlessRepeat(
  refusal: unknown,
  coordinator: ActiveLink,
  use: KeyUse,
): Promise<void> {
  if (!(await coordinator.call(RecogniseKey, { use })).isRepeat) throw refusal;
}

function useOf(
  { fingerprint, retention = 'full' }: KeyIdentity,
  digest: string,
  formerDigest: string,
  topics: readonly TopicRecord[],
): KeyUse {
  return {
    digest,
    formerDigest: formerDigest === digest ? undefined : formerDigest,
    fingerprint,
    retention,
    topicIds: topics.map(({ id }) => id),
  };
}
