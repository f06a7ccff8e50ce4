import { readdirSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { prepareCluster } from '../chaos/runner/cluster/cluster.ts';
import { checkHealth, readFinalStates } from '../chaos/runner/cluster/inspect.ts';
import { startLoad } from '../chaos/runner/load/index.ts';
import { checkHistory } from '../history/check.ts';
import { api, isFullyReplicated } from '../support/api.ts';
import { eventually, temporaryDirectory } from '../support/commands.ts';
import { describeWithLocalRedis } from '../support/redis.ts';
import { nowMs } from '../support/time.ts';
import { toolsFor } from '../support/tools.ts';

const PARTITIONS = [0, 1, 2, 3, 4, 5, 6, 7];
const OPTIONS = { seed: 1, rate: 200, acks: 'all', unclean: false, shape: { replicas: 3, minimum: 2 } };

describeWithLocalRedis('a cluster under the load of a chaos run', () => {
  test('grows to four brokers, is balanced, and drains one, with a broker killed in each move', {
    timeout: 400_000,
  }, async () => {
    const failures: string[] = [];
    const fail = (message: string) => void failures.push(message);
    const cluster = await prepareCluster(temporaryDirectory(), OPTIONS, fail, 4);
    onTestFinished(cluster.stop);
    const [first, second, third, fourth] = cluster.brokers;
    const { url } = first;
    const tools = toolsFor(() => first.address);
    const until = (check) => eventually(check, 90_000);
    const holdings = async () => {
      const { partitions } = await api(url, '/topics/orders');
      return cluster.brokers.map(({ id }) => partitions.filter(({ isr }) => isr.includes(id)).length);
    };

    await Promise.all(
      cluster.services.filter((service) => service !== fourth).map((service) => service.startOnce()),
    );
    await api(url, '/topics', {
      name: 'orders',
      partitions: PARTITIONS.length,
      config: { 'segment.bytes': 65_536 },
    });
    const load = startLoad(
      { brokers: [first, second], topic: 'orders', partitions: PARTITIONS },
      OPTIONS,
      fail,
    );
    onTestFinished(() =>
      Promise.race([Promise.all([load.stopWriters(), load.stopReaders()]), cluster.kill()]),
    );
    async function untilAllWrite() {
      const sinceMs = nowMs();
      await until(() => load.checkWritersWriteSince(sinceMs));
    }

    /** The throttle holds the moves until the broker is dead, and they go on before it is back. */
    async function moveWithKill(command: string, victim) {
      const running = tools.start(command);
      await until(async () => {
        const { moves } = await api(url, '/moves');
        expect(
          moves.some(
            ({ topic, phase, copiedBytes }) => topic === 'orders' && phase === 'copying' && copiedBytes > 0,
          ),
        ).toBe(true);
      });
      await running.printed(/Ctrl-C/);
      await victim.stop('SIGKILL');
      await until(() => api(url, '/moves', { throttleBytesPerSecond: 10_000_000 }, 'PATCH'));
      await untilAllWrite();
      await victim.startOnce();
      const { code, stdout, stderr } = await running.ended;
      expect(code, stdout + stderr).toBe(0);
      await until(() => checkHealth(cluster, ['orders']));
      await untilAllWrite();
    }

    await untilAllWrite();
    await fourth.startOnce();
    await moveWithKill('balance --throttle 1', second);
    expect(await holdings()).toEqual([6, 6, 6, 6]);
    // Another rate, since brokers still owe time at the first.
    await moveWithKill('drain --broker 3 --throttle 2', fourth);
    expect(await holdings()).toEqual([8, 8, 0, 8]);
    await until(() => expect(readdirSync(third.dataDir).filter((name) => /-\d+$/.test(name))).toEqual([]));
    await third.stop('SIGTERM');
    await until(() => api(url, '/brokers/3', undefined, 'DELETE'));
    expect((await api(url, '/cluster')).brokers).toMatchObject([1, 2, 4].map((id) => ({ id, live: true })));

    await untilAllWrite();
    await load.stopWriters();
    await until(async () => {
      expect(await isFullyReplicated(url, 'orders')).toBe(true);
      for (const { partition, highWatermark } of (await api(url, '/topics/orders')).partitions)
        load.checkReadersReached(`orders-${partition}`, highWatermark);
    });
    await load.stopReaders();
    expect(checkHistory(load.history, await readFinalStates(cluster, 'orders'))).toEqual([]);
    expect(failures).toEqual([]);
    expect(load.history.sends.filter(({ outcome }) => typeof outcome === 'number').length).toBeGreaterThan(
      100,
    );
  });
});
