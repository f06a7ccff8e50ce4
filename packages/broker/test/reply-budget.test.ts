import { expect, test } from 'vitest';
import { ReplyBudget } from '../src/kafka/connection/reply-budget.ts';

function spentBudget() {
  const deferred: (() => void)[] = [];
  const budget = new ReplyBudget(1000, { defer: (task) => deferred.push(task) });
  const admitted: string[] = [];
  budget.take(1000);
  return {
    budget,
    queue: (name: string, sizeBytes: number) =>
      budget.queue(() => {
        admitted.push(name);
        budget.take(sizeBytes);
      }, sizeBytes < 500),
    admitted() {
      while (deferred.length > 0) deferred.shift()();
      return admitted.splice(0);
    },
  };
}

test('small replies go on while large ones hold the memory, up to a bound of their own', () => {
  const { queue, admitted } = spentBudget();
  queue('large', 600);
  for (const name of ['a', 'b', 'c']) queue(name, 200);
  expect(admitted()).toEqual(['a', 'b']);
});

test('freed memory admits as many as fit, in order, and none that has left', () => {
  const { budget, queue, admitted } = spentBudget();
  const leaves = ['a', 'b', 'c', 'd'].map((name) => queue(name, 600));
  expect(admitted()).toEqual([]);
  leaves[0]();
  budget.giveBack(1000);
  expect(admitted()).toEqual(['b', 'c']);
  budget.giveBack(600);
  expect(admitted()).toEqual(['d']);
});

test('a line that is longer than one turn admits is served whole', () => {
  const { budget, queue, admitted } = spentBudget();
  budget.giveBack(1000);
  for (let count = 0; count < 100; count++) queue(`${count}`, 1);
  expect(admitted()).toHaveLength(100);
});
