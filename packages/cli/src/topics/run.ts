import type { Admin } from '@highwater/client';
import { hasCode } from '@highwater/client/internal';
import {
  HighwaterError,
  messageOf,
  type TopicChangePreview,
  type TopicDescription,
  type TopicSummary,
} from '@highwater/protocol';
import type { AdminTask } from '../tool.ts';
import { describeTopics } from './describe.ts';
import type { Action, TopicsOptions } from './options.ts';
import { describePreviews } from './preview.ts';

export const ACTIONS: Record<Action, AdminTask<TopicsOptions>> = {
  async create(admin, { topic: name = '', partitions, replicationFactor, config, ifNotExists }) {
    try {
      await admin.createTopic({
        name,
        partitions,
        replicationFactor,
        config: config && Object.fromEntries(config),
      });
      return [`Created topic ${name}.`];
    } catch (error) {
      if (ifNotExists && hasCode(error, 'TOPIC_ALREADY_EXISTS')) return [];
      throw error;
    }
  },

  async list(admin, options) {
    const topics = await select(admin, { ...options, ifExists: true });
    return options.json ? [JSON.stringify({ topics })] : topics.map(({ name }) => name);
  },

  async describe(admin, options) {
    const topics: TopicDescription[] = [];
    for (const { name } of await select(admin, options)) {
      try {
        topics.push(await admin.describeTopic(name));
      } catch (error) {
        // A topic that matched a pattern may have been deleted since it was listed.
        if (!hasCode(error, 'UNKNOWN_TOPIC_OR_PARTITION') || name === options.topic) throw error;
      }
    }
    return describeTopics(topics, options);
  },

  async alter(admin, options) {
    const change = {
      partitions: options.partitions,
      config: options.config && Object.fromEntries(options.config),
    };
    const previews: TopicChangePreview[] = [];
    for (const { name } of await select(admin, options)) {
      if (options.dryRun) previews.push(await admin.alterTopic(name, { ...change, dryRun: true }));
      else await admin.alterTopic(name, change);
    }
    return options.dryRun ? describePreviews(previews, options.json) : [];
  },

  async delete(admin, options) {
    for (const { name } of await select(admin, options)) await admin.deleteTopic(name);
    return [];
  },
};

/** Returns the topics that `--topic` names, or all topics without that flag, sorted by name. */
async function select(admin: Admin, { topic, ifExists }: TopicsOptions): Promise<TopicSummary[]> {
  const pattern = patternOf(topic ?? '.*');
  const topics = (await admin.listTopics()).filter(({ name }) => pattern.test(name));
  if (topics.length === 0 && topic !== undefined && !ifExists) {
    throw new HighwaterError('UNKNOWN_TOPIC_OR_PARTITION', `No topic matches ${JSON.stringify(topic)}.`);
  }
  return topics.sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** In a list of plain names, a dot matches only a dot. In Kafka's tool, deleting `a.b` also deletes `a_b`. */
function patternOf(topic: string): RegExp {
  const source = /^[\w.,-]*$/.test(topic) ? topic.replaceAll('.', '\\.').replaceAll(',', '|') : topic;
  try {
    return new RegExp(`^(?:${new RegExp(source).source})$`);
  } catch (error) {
    throw new HighwaterError(
      'INVALID_TOPIC_EXCEPTION',
      `--topic is not a name or a pattern. ${messageOf(error)}`,
    );
  }
}
