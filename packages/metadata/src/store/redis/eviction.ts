import type { RedisLink } from './link.ts';

/**
 * Leases are the only keys with a time to live, and a short one. These two policies would evict them first, or at
 * random, and brokers would be declared down for no cause that anyone could see. `volatile-lru` and `volatile-lfu`
 * evict them last, as they are read all the time, and Redis then refuses writes, which is reported.
 */
const EVICTS_LEASES = /^maxmemory_policy:volatile-(ttl|random)\r?$/m;
const HAS_NO_LIMIT = /^maxmemory:0\r?$/m;

export async function checkKeepsLeases(link: RedisLink): Promise<void> {
  const memory = (await link.run("return redis.call('INFO', 'memory')", [], [])) as string;
  if (EVICTS_LEASES.test(memory) && !HAS_NO_LIMIT.test(memory)) throw new Error('DROPS_LEASES');
}
