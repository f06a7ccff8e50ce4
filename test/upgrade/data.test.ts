import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, temporaryDirectory } from '../support/commands.ts';
import { describeWithLocalRedis, startRedis } from '../support/redis.ts';
import { ADMIN_PASSWORD } from '../support/secured.ts';
import { CURRENT, OLD, SERVICES } from './releases.ts';
import { CLUSTER_STATE } from './stored-state.ts';
import { User } from './user.ts';
import { connectState, streamsState, streamsValues } from './workers.ts';

interface Upgrade {
  signal: 'SIGTERM' | 'SIGKILL';
  logins: boolean;
  metadataUrl?: string;
}

async function isInSync(user: User) {
  const { topics } = await user.ask('GET /topics');
  expect(topics.filter(({ underReplicated, offline }) => underReplicated + offline > 0)).toEqual([]);
}

/** The old release stores every kind of state and is stopped, and the current one must have it all. */
async function upgrade({ signal, logins, metadataUrl }: Upgrade) {
  const options = {
    dir: temporaryDirectory(),
    metadataUrl,
    auth: logins ? { username: 'admin', password: ADMIN_PASSWORD } : undefined,
    config: { 'log.cleaner.backoff.ms': 100, 'log.retention.check.interval.ms': 500 },
  };
  const kinds = Object.entries({
    ...CLUSTER_STATE,
    streams: streamsState(signal),
    streamsValues,
    connect: connectState(signal),
  });

  await using old = await OLD.startCluster(options);
  const before = new User(old);
  const checks = await Promise.all(kinds.map(([, store]) => store(before)));
  const { clusterId } = await before.ask('GET /cluster');
  await eventually(() => isInSync(before));
  if (signal === 'SIGKILL') await Promise.all(SERVICES.map((id) => old.kill(id)));
  await old.stop();

  await using current = await CURRENT.startCluster(options);
  const after = new User(current);
  await eventually(() => isInSync(after));
  expect((await after.ask('GET /cluster')).clusterId).toBe(clusterId);
  const results = await Promise.allSettled(checks.map((check) => check(after)));
  const failures = results.flatMap((result, index) =>
    result.status === 'rejected'
      ? [new Error(`The upgrade broke ${kinds[index][0]}.`, { cause: result.reason })]
      : [],
  );
  if (failures.length > 0) throw new AggregateError(failures);
  expect([1, 2, 3].filter((id) => existsSync(join(current.logDirOf(id), 'set-aside')))).toEqual([]);
}

test.each<Upgrade>([
  { signal: 'SIGTERM', logins: true },
  { signal: 'SIGKILL', logins: false },
])('all that 0.1.0 stored opens whole after $signal, on the embedded store', upgrade);

describeWithLocalRedis('on Redis', () => {
  test.each<Upgrade>([
    { signal: 'SIGTERM', logins: false },
    { signal: 'SIGKILL', logins: true },
  ])('all that 0.1.0 stored opens whole after $signal', async (variant) => {
    const redis = await startRedis();
    onTestFinished(redis.stop);
    await upgrade({ ...variant, metadataUrl: redis.url });
  });
});
