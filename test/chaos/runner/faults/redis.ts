import { until } from '../../../support/time.ts';
import { REDIS } from '../cluster/cluster.ts';
import type { RedisGroup } from '../cluster/redis-group.ts';
import type { Fault, Strike } from './fault.ts';

const SETTLE_MS = 60_000;

/** Redis faults take turns, and each begins with a master that has its replicas. */
const onRedis = (
  name: string,
  seconds: Fault['seconds'],
  action: (redis: RedisGroup, strike: Strike) => Promise<unknown>,
): Fault => ({
  name: `redis-${name}`,
  seconds,
  harmless: true,
  run: (strike) =>
    strike.holding([REDIS], async () => {
      await until(strike.cluster.redis.check, SETTLE_MS);
      await action(strike.cluster.redis, strike);
    }),
});

export const REDIS_FAULTS: Fault[] = [
  onRedis('kill', [1, 8], async (redis, { begin, wait }) => {
    const master = await redis.master();
    begin("killed Redis's master");
    await master.kill();
    await wait();
    await master.restart();
  }),
  onRedis('freeze', [4, 8], async (redis, { begin, wait }) => {
    const master = await redis.master();
    begin("froze Redis's master");
    await master.freeze();
    await wait();
    await master.thaw();
  }),
  onRedis('failover', [2, 5], async (redis, { begin, wait }) => {
    begin('had Sentinel replace a running master');
    await until(redis.orderFailover, SETTLE_MS);
    await wait();
  }),
  onRedis('down', [5, 12], async (redis, { begin, wait }) => {
    begin('killed every Redis server');
    await redis.killAll();
    await wait();
    await redis.restartAll();
  }),
  onRedis('rollback', [3, 8], async (redis, { begin, wait, random, firstBackup }) => {
    const fresh = await redis.backUp();
    const old = random.below(2) === 0;
    begin(`put Redis back to ${old ? 'the start of the run' : 'some seconds before'}`);
    await wait();
    await redis.restore(old ? firstBackup : fresh);
  }),
  onRedis('flush', [1, 4], async (redis, { begin, wait }) => {
    begin('flushed Redis');
    await until(async () => (await redis.master()).command('FLUSHALL'), SETTLE_MS);
    await wait();
  }),
];
