import { HighwaterError } from '@highwater/protocol';
import type { Notifier } from '@highwater/runtime';
import type { SharePartitionApi } from '../../core/kafka-api.ts';
import { type Status, statusOf } from '../admin/outcomes.ts';
import type { RequestContext } from '../handler.ts';
import { partitionRefusalOf, wireStatus } from './groups.ts';

const OPEN_WAIT_MS = 5000;

/** A partition as a share session names it. The topic may be unknown here, or led by another broker. */
export class SessionPartition {
  readonly topicId: string;
  readonly partition: number;
  readonly #group: string;
  readonly #opened: Notifier;
  #share: SharePartitionApi | undefined;
  #opening: Promise<SharePartitionApi | Status> | undefined;

  /** `opened` is notified whenever the share partition has been found. */
  constructor(group: string, topicId: string, partition: number, opened: Notifier) {
    this.#group = group;
    this.topicId = topicId;
    this.partition = partition;
    this.#opened = opened;
  }

  /**
   * Gives the share partition, the reason why the client cannot use it, or a promise of either while it is being
   * opened. A session's partitions are not named again in its later requests, so their rights are checked here and
   * not by an access rule.
   */
  find(context: RequestContext): SharePartitionApi | Status | Promise<SharePartitionApi | Status> {
    const { broker, topics, login, logger } = context;
    const topic = topics.byId(this.topicId);
    if (!topic) return wireStatus('UNKNOWN_TOPIC_ID');
    const denial = login.caller.whyNot('read', 'topic', topic.name);
    // The denial's message would give away the name of a topic that was asked for by its id.
    if (denial) return { ...statusOf(denial), errorMessage: null };
    if (this.#share && !this.#share.ended) return this.#share;
    this.#share = undefined;
    const leader = broker.partitions.findLeader(topic, this.partition);
    if (typeof leader === 'string') return wireStatus(leader);
    const { image } = broker.metadata;
    const queue = image.queues.get(this.#group);
    if (!queue || !image.stateTopicOf(queue, topic))
      return wireStatus('UNKNOWN_TOPIC_OR_PARTITION', 'No member of the group has subscribed to the topic.');
    this.#opening ??= broker.shareGroups.open(queue, topic, this.partition, OPEN_WAIT_MS).then(
      (share) => {
        this.#opening = undefined;
        this.#share = share;
        if (!share.ended) this.#opened.notify();
        return share;
      },
      (error: unknown) => {
        this.#opening = undefined;
        if (error instanceof HighwaterError) return partitionRefusalOf(error, context);
        // Nothing may be waiting for this promise, so it must not reject.
        logger.error({ err: error, queue: queue.name }, 'A share partition could not be opened');
        return wireStatus('UNKNOWN_SERVER_ERROR');
      },
    );
    return this.#opening;
  }

  /** The share partition, if it is open. */
  get share(): SharePartitionApi | undefined {
    return this.#share?.ended ? undefined : this.#share;
  }
}
