import { expect, test } from 'vitest';
import { createReplyMemory } from '../src/kafka/connection/reply-memory.ts';

function fullMemory() {
  const deferred: (() => void)[] = [];
  const { share, smallFetches, largeFetches } = createReplyMemory(
    { defer: (task) => deferred.push(task) },
    1000,
  );
  const admitted: string[] = [];
  share.reserve(1000);
  return {
    share,
    queue(name: string, sizeBytes: number) {
      const queue = sizeBytes < 500 ? smallFetches : largeFetches;
      const onAdmit = () => {
        admitted.push(name);
        share.reserve(sizeBytes);
      };
      queue.add(onAdmit);
      return () => queue.delete(onAdmit);
    },
    admitted() {
      while (deferred.length > 0) deferred.shift()();
      return admitted.splice(0);
    },
  };
}

test('small replies go on while large ones hold the memory, up to a bound of their own', () => {
  const { queue, admitted } = fullMemory();
  queue('large', 600);
  for (const name of ['a', 'b', 'c']) queue(name, 200);
  expect(admitted()).toEqual(['a', 'b']);
});

test('freed memory admits as many as fit, in order, and none that has left', () => {
  const { share, queue, admitted } = fullMemory();
  const leaves = ['a', 'b', 'c', 'd'].map((name) => queue(name, 600));
  expect(admitted()).toEqual([]);
  leaves[0]();
  share.release(1000);
  expect(admitted()).toEqual(['b', 'c']);
  share.release(600);
  expect(admitted()).toEqual(['d']);
});

test('a queue that is longer than one tick admits is served whole', () => {
  const { share, queue, admitted } = fullMemory();
  share.release(1000);
  for (let count = 0; count < 100; count++) queue(`${count}`, 1);
  expect(admitted()).toHaveLength(100);
});
