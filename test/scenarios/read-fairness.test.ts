import { expect, test } from 'vitest';
import { createPartitions, simulatePartition } from '../simulation/partition.ts';

test("idle readers that came at different times do not delay a busy partition's reader", async () => {
  const { cluster, orders, time } = await simulatePartition({ brokers: 2 });
  const wide = await createPartitions(cluster, { name: 'wide', partitions: 100, replicationFactor: 1 });
  const idle = [];
  for (const partition of wide.filter(({ state }) => state.leader === 1)) {
    idle.push(partition.fetch(0, { via: 2, waitMs: 15_000 }));
    await time.runFor(90);
  }
  await time.runFor(6000);

  for (let offset = 0; offset < 3; offset++) {
    const read = orders.fetch(offset, { via: 2, waitMs: 1000 });
    await time.runFor(10);
    await orders.write('news', { via: 1 });
    const startMs = time.monotonicMs();
    expect((await time.settle(read)).values).toEqual(['news']);
    expect(time.monotonicMs() - startMs).toBeLessThan(20);
  }
  await time.settle(Promise.all(idle));
});
