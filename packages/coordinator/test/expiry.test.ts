import { ConsumerSubscription } from '@highwater/protocol/kafka';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { describeForHttp } from '../src/core/groups/describe.ts';
import { expireGroup } from '../src/core/offsets/expiry.ts';
import { Bench, Client, GROUP } from './support/group-bench.ts';

const MINUTE_MS = 60_000;
const TEN_MINUTES = { 'offsets.retention.minutes': '10' };

/** Sweeps once a minute, each time as a new coordinator. Members stay. */
function wait(bench: Bench, minutes: number) {
  for (let count = 0; count < minutes; count++) {
    bench.nowMs += MINUTE_MS;
    bench.failOver();
    if (bench.stored) expireGroup(bench.groups, bench.stored);
  }
}

function join(bench: Bench, ...topics: string[]) {
  const client = new Client(bench);
  client.join({ protocols: [['range', ConsumerSubscription.encode({ topics }).toString('base64')]] });
  client.sync();
  return client;
}

test('by default, offsets never expire', () => {
  const bench = new Bench();
  new Client(bench).commit(5);
  for (let year = 0; year < 3; year++) {
    bench.nowMs += 365 * 24 * 60 * MINUTE_MS;
    wait(bench, 1);
  }
  expect(bench.stored.offsets.get('topic/0').offset).toBe(5);
});

test('by default, a group with no offsets goes ten minutes after its last member, whatever coordinators do', () => {
  const bench = new Bench();
  join(bench, 'topic').leave();
  wait(bench, 8);
  join(bench, 'topic').leave();
  wait(bench, 10);
  expect(bench.stored).toBeDefined();
  wait(bench, 1);
  expect(bench.stored).toBeUndefined();
});

test('a running group loses the offsets of a topic that it no longer reads, and only those', () => {
  const bench = new Bench(TEN_MINUTES);
  bench.groups.reset(
    GROUP,
    [
      ['dropped/0', 1],
      ['topic/0', 2],
    ],
    false,
  );
  join(bench, 'topic');
  wait(bench, 11);
  expect([...bench.stored.offsets.keys()]).toEqual(['topic/0']);
});

test('a member whose subscription cannot be read keeps every offset', () => {
  const bench = new Bench(TEN_MINUTES);
  bench.groups.reset(GROUP, [['topic/0', 2]], false);
  new Client(bench).join();
  wait(bench, 30);
  expect(bench.stored.offsets.size).toBe(1);
});

test('a running group forgets a topic that it left with no commit', () => {
  const bench = new Bench();
  join(bench, 'typo').leave();
  join(bench, 'topic');
  expect(describeForHttp(bench.groups, GROUP).topicIds).toEqual(['typo', 'topic']);
  wait(bench, 11);
  expect(describeForHttp(bench.groups, GROUP).topicIds).toEqual(['topic']);
});

test('an offset is kept for its whole time after the last use, and no more than one sweep longer', () => {
  const step = fc.oneof(fc.constantFrom('join', 'leave', 'commit'), fc.integer({ min: 1, max: 7 }));
  const holds = fc.property(fc.array(step, { maxLength: 30, size: 'max' }), (steps) => {
    const bench = new Bench(TEN_MINUTES);
    let member: Client | undefined;
    let [hasOffset, idleMinutes] = [false, 0];
    for (const action of steps) {
      if (typeof action === 'number') {
        wait(bench, action);
        idleMinutes = member ? 0 : idleMinutes + action;
        hasOffset &&= idleMinutes <= 10;
      } else if (action === 'leave') {
        member?.leave();
        member = undefined;
      } else {
        // The offset is always the same, so that a commit which changes nothing is covered too.
        if (action === 'commit') expect((member ?? new Client(bench)).commit(5)).toBe('NONE');
        else member ??= join(bench, 'topic');
        hasOffset ||= action === 'commit';
        idleMinutes = 0;
      }
      expect(bench.stored?.offsets.has('topic/0') ?? false).toBe(hasOffset);
    }
  });
  fc.assert(holds, { seed: 1, numRuns: 200 });
});
