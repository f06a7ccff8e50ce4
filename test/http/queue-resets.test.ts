import { describe, expect, test } from 'vitest';
import { sharedCluster } from '../support/client.ts';
import { eventually } from '../support/commands.ts';
import { expectProblem, send } from '../support/http.ts';
import { HttpQueue, receiptsOf, valuesOf } from '../support/http-queue.ts';

const shared = sharedCluster({ brokers: 1 });

/** A queue on a topic that holds 0 to 2, and on another that holds one record. */
async function queueOnTwoTopics() {
  const [topic, other] = [await shared.topicWith(3), await shared.topicWith(1)];
  const queue = new HttpQueue(shared.cluster.urls, `for-${topic}`, topic);
  await queue.alter({ topics: [topic, other] });
  const counts = (expected: object) =>
    eventually(async () => expect(await queue.describe()).toMatchObject(expected));
  return { queue, topic, other, counts };
}

describe.concurrent('a queue', () => {
  test('is purged and rewound while a worker holds a job, whose lock is then lost', async () => {
    const { queue, topic, other, counts } = await queueOnTwoTopics();
    const reset = (body: object) => shared.admin.resetQueue(queue.name, body);
    const held = await queue.take(1);
    expect(await reset({ to: 'latest', topic, dryRun: true })).toEqual([{ topic, partition: 0, offset: 3 }]);
    await counts({ waiting: 3, locked: 1 });
    await reset({ to: 'latest', topic });
    await counts({ waiting: 1, locked: 0 });

    await reset({ to: 'earliest' });
    expect(await queue.take(3)).toMatchObject([0, 1, 2].map((value) => ({ value, attempt: 1 })));
    expect(await queue.settle({ accept: receiptsOf(held) })).toMatchObject([{ code: 'LOCK_LOST' }]);

    const timestamp = Date.now() + 60_000;
    await queue.add({ value: 3, timestamp });
    for (const to of [{ timestamp }, new Date(timestamp).toISOString()]) {
      expect(await reset({ to })).toContainEqual({ topic: other, partition: 0, offset: 1 });
      expect(valuesOf(await queue.take(1))).toEqual([3]);
    }
    await expect(reset({ to: 'latest', topic: 'typo' })).rejects.toThrow('does not read topic "typo"');
  });

  test("is not taken for a consumer group by that group's reset, unless such a group exists", async () => {
    const { queue, topic } = await queueOnTwoTopics();
    const { admin } = shared;
    await expect(admin.resetOffsets(queue.name, { topic, to: 'latest' })).rejects.toThrow('queues --reset');
    expect((await admin.listGroups()).map(({ name }) => name)).not.toContain(queue.name);
    await admin.resetOffsets('both', { topic, to: 'latest' });
    await admin.alterQueue('both');
    expect(await admin.resetOffsets('both', { topic, to: 'earliest' })).toMatchObject([{ offset: 0 }]);
  });

  test('forgets a topic that is taken off it, until a receive names that topic again', async () => {
    const { queue, topic, other, counts } = await queueOnTwoTopics();
    await queue.settle({ accept: receiptsOf(await queue.take(1)) });
    await shared.admin.removeQueueTopic(queue.name, topic);
    await counts({ topics: [other], waiting: 1 });
    expectProblem(
      await send('DELETE', queue.url(`/topics/${topic}`)),
      'UNKNOWN_TOPIC_OR_PARTITION',
      'does not read',
    );
    expect(valuesOf(await queue.take(3))).toEqual([0, 1, 2]);
  });

  test('takes bare receipts in every list', async () => {
    const { queue, counts } = await queueOnTwoTopics();
    await queue.alter({ backoff: { initialMs: 600_000 } });
    const [a, b, c] = receiptsOf(await queue.take(3));
    expect(await queue.settle({ release: [a], reject: [b], extend: [c] })).toEqual([]);
    await counts({ delayed: 1, dead: 1, locked: 1 });
  });
});
