import { CreateTopics, KAFKA_ERRORS } from '@highwater/protocol/kafka';
import { expect, test } from 'vitest';
import { guardHandler } from '../src/kafka/access/index.ts';

const CAUSE = 'The call CreateTopic to 10.0.0.7:19093 failed: connect ECONNREFUSED.';
const REPLY = {
  topics: [
    { name: 'a', errorCode: KAFKA_ERRORS.NOT_CONTROLLER, errorMessage: CAUSE },
    { name: 'b', errorCode: KAFKA_ERRORS.INVALID_CONFIG, errorMessage: 'No such setting.' },
  ],
};

async function messagesFor(mayDescribeCluster: boolean) {
  const caller = {
    may: (_operation, type) => type !== 'cluster' || mayDescribeCluster,
    whyNotCreate: () => undefined,
  };
  const { handle } = guardHandler({ api: CreateTopics, handle: async () => REPLY });
  const { topics } = await handle({ topics: [{ name: 'a' }, { name: 'b' }] }, { login: { caller } });
  return topics.map(({ errorMessage }) => errorMessage);
}

test('a Kafka reply names an internal address only to a user who may describe the cluster', async () => {
  expect(await messagesFor(true)).toEqual([CAUSE, 'No such setting.']);
  expect(await messagesFor(false)).toEqual([
    expect.stringMatching(/^No controller confirmed it\. \D+$/),
    'No such setting.',
  ]);
});
