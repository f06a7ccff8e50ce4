import { expect, test } from 'vitest';
import { simulateGroup } from '../simulation/member.ts';
import { transact } from '../simulation/transactions.ts';

const named = (name: string, count: number) =>
  Array.from({ length: count }, (_, index) => `${name} ${index}`);

const commitInTransaction = ({ cluster, ref, cursor }) =>
  cluster.time.settle(transact(cluster, [], { commit: { ...ref, cursor } }));

/** The topic is on brokers 4 and 5, so that stopping both leaves the coordinator's partition whole. */
async function simulateCuts() {
  const world = await simulateGroup({ brokers: 5, topic: { replicationFactor: 2, assignments: [[4, 5]] } });
  const { cluster, orders, time } = world;
  return {
    ...world,
    /** Writes records that only the leader has, lets `read` see them, and gives them up in an unclean election. */
    async cut(lost: string[], read: () => Promise<unknown>) {
      const { leader } = orders.state;
      const survivor = leader === 4 ? 5 : 4;
      cluster.kill(survivor);
      await orders.write(lost);
      await read();
      cluster.kill(leader);
      await cluster.start(survivor);
      await time.runUntil(
        () => orders.state.leader === null && cluster.broker(1).metadata.image.isLive(survivor),
      );
      await cluster.call((broker) => broker.electLeader('orders', 0, { type: 'unclean' }));
      await cluster.start(leader);
      await time.runUntil(() => orders.isHealthy);
    },
  };
}

test.each([
  ['is still short of', 2],
  ['has just reached', 3],
  ['has grown past', 5],
])(
  'after an unclean election, a group reads every new record of a log that %s its offset',
  async (_, count) => {
    const { orders, member, cut, committed, describe } = await simulateCuts();
    const [running, stopped] = ['running', 'stopped'].map((group) => member('m', { group }));
    await orders.write(named('kept', 2));
    await cut(named('lost', 3), async () => {
      for (const each of [running, stopped]) expect((await each.poll()).values).toHaveLength(5);
      await stopped.leave();
    });
    await orders.write(named('new', count));
    expect((await describe('stopped')).offsets).toMatchObject([{ offset: 5, lag: count }]);

    for (const each of [running, member('m', { group: 'stopped' })]) {
      const { group } = each.ref;
      expect(await each.poll()).toMatchObject({
        values: named('new', count),
        gaps: [{ fromOffset: 5, toOffset: 2 }],
      });
      await each.leave();
      expect(await committed(group)).toEqual([2 + count]);
      expect(await member('next', { group }).poll()).toMatchObject({ values: [], gaps: [] });
    }
  },
);

test('a poll that waits through the election goes back to the cut', async () => {
  const { orders, member, cut, time } = await simulateCuts();
  const ada = member('ada', { via: 1, sessionTimeoutMs: 120_000 });
  let waiting: Promise<unknown>;
  await cut(named('lost', 3), async () => {
    await ada.poll();
    waiting = ada.send({ waitMs: 60_000 });
  });
  expect(await time.settle(waiting, 1000)).toMatchObject({
    values: [],
    gaps: [{ fromOffset: 3, toOffset: 0 }],
  });
  await orders.write(named('new', 4));
  expect(await ada.poll()).toMatchObject({ values: named('new', 4), gaps: [] });
});

test('a group that had not reached the cut neither repeats nor skips', async () => {
  const { orders, member, cut } = await simulateCuts();
  const ada = member('ada', { maxRecords: 1 });
  await orders.write(named('kept', 2));
  await cut(named('lost', 3), () => ada.poll());
  await orders.write('new');
  expect(await ada.poll({ maxRecords: 9 })).toMatchObject({ values: ['kept 1', 'new'], gaps: [] });
});

test('a group that was away for two unclean elections goes back to the first cut', async () => {
  const { orders, member, cut } = await simulateCuts();
  const ada = member('ada');
  await cut(named('lost', 2), () => ada.poll().then(() => ada.leave()));
  await orders.write(named('second', 3));
  await cut(['lost too'], async () => {});
  await orders.write('third');
  expect((await member('bob').poll()).values).toEqual([...named('second', 3), 'third']);
});

test.each([
  [
    'a reset',
    ({ cluster }) =>
      cluster.call(({ consumers }) =>
        consumers.resetOffsets({ group: 'workers', topic: 'orders', to: 'latest', dryRun: false }),
      ),
  ],
  ['a start from latest', ({ member }) => member('ada', { from: 'latest', sessionTimeoutMs: 3000 }).poll()],
  [
    'a commit of given offsets',
    async ({ member }) => {
      const ada = member('ada', { autoCommit: false });
      await ada.poll();
      await ada.commit([{ topic: 'orders', partition: 0, offset: 2 }]);
    },
  ],
  [
    'a transaction',
    async ({ member }) => {
      const ada = member('ada', { autoCommit: false });
      await ada.poll();
      await commitInTransaction(ada);
    },
  ],
])('an offset from %s goes back to the cut too', async (_, commit) => {
  const world = await simulateCuts();
  const { orders, member, cut, committed } = world;
  await cut(named('lost', 2), () => commit(world));
  expect(await committed()).toEqual([2]);
  await orders.write(named('new', 3));
  expect((await member('ada').poll()).values).toEqual(named('new', 3));
});

test('a transaction that commits the same offset in the new log is not repeated', async () => {
  const { orders, member, cut } = await simulateCuts();
  const ada = member('ada', { autoCommit: false });
  const pollAndCommit = async () => {
    const { values } = await ada.poll();
    await commitInTransaction(ada);
    return values;
  };
  await cut(named('lost', 2), pollAndCommit);
  await orders.write(named('new', 2));
  expect(await pollAndCommit()).toEqual(named('new', 2));
  expect((await member('ada').poll()).values).toEqual([]);
});

test('a reset after the election stays where it was put', async () => {
  const { cluster, orders, member, cut } = await simulateCuts();
  await cut(named('lost', 2), () => member('ada', { group: 'other' }).poll());
  await orders.write(named('new', 3));
  await cluster.call(({ consumers }) =>
    consumers.resetOffsets({ group: 'workers', topic: 'orders', to: 2, dryRun: false }),
  );
  expect(await member('ada').poll()).toMatchObject({ values: ['new 2'], gaps: [] });
});

test('a position with no leader epoch, as in an event stream, goes back to the cut if it is past the end', async () => {
  const { cluster, orders, cut } = await simulateCuts();
  await orders.write('kept');
  await cut(named('lost', 3), async () => {});
  await orders.write('new');
  const position = { topic: 'orders', topicId: orders.state.topic_id, partition: 0, offset: 4 };
  const limits = { maxRecords: 9, maxBytes: 9999, minBytes: 1, waitMs: 0 };
  expect(await cluster.call(({ consumers }) => consumers.readMany([position], limits))).toMatchObject({
    pages: [{ offset: 1 }],
    gaps: [{ fromOffset: 4, toOffset: 1 }],
  });
});

test('a shift counts from the cut', async () => {
  const { cluster, orders, member, cut } = await simulateCuts();
  const ada = member('ada');
  await orders.write(named('kept', 2));
  await cut(named('lost', 3), () => ada.poll().then(() => ada.leave()));
  await orders.write(named('new', 5));
  const reset = { group: 'workers', topic: 'orders', to: { shiftBy: -1 }, dryRun: false };
  expect(await cluster.call(({ consumers }) => consumers.resetOffsets(reset))).toMatchObject([{ offset: 1 }]);
});

test('a commit from before the election is refused, not given as it is, while no leader knows the cut', async () => {
  const { cluster, orders, time, cut } = await simulateCuts();
  const commits = [[orders.key, { offset: 2, leaderEpoch: orders.state.leader_epoch }]];
  const rewind = () => cluster.call((broker) => broker.rewindCutCommits(commits), 1);
  await cut(named('lost', 2), async () => {});
  expect(await rewind()).toMatchObject([[orders.key, { offset: 0 }]]);
  for (const id of [4, 5]) cluster.kill(id);
  await time.runUntil(() => orders.state.leader === null);
  await expect(rewind()).rejects.toMatchObject({ code: 'LEADER_NOT_AVAILABLE' });
});

test.each([0, 60_000])(
  'a plain read with an epoch and a wait of %i ms is sent to the cut at once',
  async (waitMs) => {
    const { cluster, orders, time, cut } = await simulateCuts();
    const request = { topic: 'orders', partition: 0, maxBytes: 9999, minBytes: 1 };
    const read = (more) =>
      time.settle(
        cluster.ask(1, (broker) => broker.read({ ...request, waitMs, ...more })),
        1000,
      );
    await orders.write('kept');
    const { leaderEpoch: validInEpoch } = await read({ position: 0 });
    await cut(named('lost', 3), async () => {});
    await orders.write(named('new', 5));

    const rewound = await read({ position: 4, validInEpoch });
    expect([rewound.offset, rewound.batches.length]).toEqual([1, 0]);
    for (const more of [
      { position: 1, validInEpoch },
      { position: 4, validInEpoch: rewound.leaderEpoch },
    ]) {
      const { offset, batches } = await read(more);
      expect([offset, batches.length > 0]).toEqual([more.position, true]);
    }
  },
);
