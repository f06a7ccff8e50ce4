import { expect, test } from 'vitest';
import { SharedProbes } from '../src/core/forwarding/read/shared-probes.ts';

const range = (key: string) => ({ key, readableOffset: 10, endOffset: 10 });

test('probes that must wait share a call, and each hears only its own news', async () => {
  const calls: unknown[] = [];
  const probes = new SharedProbes(async (positions) => {
    calls.push(positions);
    return { ranges: [range('sure'), range('doubted')], notLeader: ['doubted'] };
  });
  for (let count = 0; count < 4; count++) void probes.ask([]);
  const positions = [
    ['sure', 9],
    ['sure', 10],
    ['doubted', 9],
    ['doubted', 10],
  ];

  const replies = await Promise.all([...positions, positions[0]].map((position) => probes.ask([position])));

  expect(calls.slice(4)).toEqual([positions]);
  expect(replies.slice(0, 4)).toEqual([
    { ranges: [range('sure')], notLeader: [] },
    { ranges: [], notLeader: [] },
    { ranges: [range('doubted')], notLeader: [] },
    { ranges: [], notLeader: ['doubted'] },
  ]);
});
