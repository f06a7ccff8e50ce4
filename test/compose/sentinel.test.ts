import { Admin } from '@highwater/client';
import { expect, test } from 'vitest';
import { eventually } from '../support/commands.ts';
import { readValues } from '../support/values.ts';
import { BROKERS, project, writerTo } from './project.ts';

test("writes go on and leaders are elected after Sentinel replaces Redis's master", async () => {
  const { compose, allHealthy, urlOf } = await project('deploy/docker-compose.sentinel.yml');
  const redisCli = (service: string, command: string) =>
    compose('exec', '-T', service, 'redis-cli', ...command.split(' '));
  const master = async () =>
    (await redisCli('sentinel-1', '-p 26379 sentinel get-master-addr-by-name highwater')).split('\n')[0];
  await compose('up', '--build', '--detach');
  await allHealthy();

  await using admin = new Admin({ bootstrap: BROKERS.map(urlOf) });
  const [{ leader }] = (await admin.createTopic({ name: 'orders' })).partitions;
  const survivor = urlOf(BROKERS.find((id) => id !== leader));
  const { written, writeThrough } = writerTo(survivor);

  const first = await master();
  await writeThrough(async () => {
    await compose('kill', 'redis');
    await eventually(async () => expect(await master()).not.toBe(first), 90_000);
  });
  // The write after this needs an election, and so the new master.
  await writeThrough(() => compose('kill', `broker-${leader}`));

  await writeThrough(async () => {
    await compose('start', 'redis', `broker-${leader}`);
    await eventually(
      async () => expect(await redisCli('redis', 'role')).toMatch(/^slave.*connected/s),
      90_000,
    );
  });

  const promoted = await master();
  await compose('down');
  await compose('up', '--detach');
  await allHealthy();
  expect(await master()).toBe(promoted);
  expect(await readValues(survivor, 'orders')).toEqual(written);
});
