import { cpSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { COMMAND_PATH } from '@highwater/supervisor';
import { expect, test } from 'vitest';
import { api } from '../support/api.ts';
import { range, sharedCluster } from '../support/client.ts';
import { eventually, launch, temporaryDirectory } from '../support/commands.ts';
import { readTopic, valuesByKey } from '../support/streams.ts';

const shared = sharedCluster({ brokers: 1, topics: [{ name: 'earthquakes', partitions: 4 }] });
const NETWORKS = ['ak', 'ci', 'hv', 'mb', 'nc', 'nn', 'pr', 'us', 'uu', 'uw'];

/** A week of them, five minutes apart. */
const quakes = range(2000).map((index) => ({
  properties: {
    net: NETWORKS[(index * index + (index >> 3)) % 10],
    time: Date.UTC(2018, 0, 31) + index * 300_000,
  },
}));

/** With no record lost or repeated, each key's counts go 1, 2, 3 and so on. */
function countsBy(keyOf) {
  const counts = {};
  for (const key of quakes.map(({ properties }) => keyOf(properties)))
    counts[key] = range((counts[key]?.length ?? 0) + 1, 1);
  return counts;
}

test('the earthquake counts are exact when one of two instances is killed midway', async () => {
  const { url, bootstrap } = shared.cluster;
  // Beside the bundle, `highwater/streams` resolves to it.
  const example = join(dirname(COMMAND_PATH), 'count-earthquakes.js');
  cpSync(new URL('../../docs/examples/count-earthquakes.js', import.meta.url), example);
  const options = { cwd: temporaryDirectory(), env: { ...process.env, BOOTSTRAP: bootstrap } };
  const [victim, survivor] = range(2).map(() => launch(process.execPath, [example], options));
  await Promise.all([victim, survivor].map(({ printed }) => printed(/Working on 6 partitions/)));

  // One write spans less than the grace period, as its partitions are not appended at the same instant.
  async function write(from: number, to: number) {
    for (let at = from; at < to; at += 10)
      await api(url, '/topics/earthquakes/records', {
        records: quakes.slice(at, at + 10).map((value) => ({ value })),
      });
  }
  await write(0, 700);
  await eventually(async () => expect(await readTopic(url, 'quakes-by-network')).toHaveLength(700));
  await write(700, 1000);
  victim.signalGroup('SIGKILL');
  await write(1000, 2000);

  // This spares the wait for a session to run out. The survivor joins again.
  for (const { name } of (await shared.admin.describeGroup('quake-counts')).members)
    await fetch(`${url}/v1/groups/quake-counts/members/${name}`, { method: 'DELETE' });
  await eventually(async () => {
    expect(await valuesByKey(url, 'quakes-by-network')).toEqual(countsBy(({ net }) => net));
    expect(await valuesByKey(url, 'quakes-by-day')).toEqual(
      countsBy(({ time }) => new Date(time).toISOString().slice(0, 10)),
    );
  });
  const purged = async () =>
    (await readTopic(url, 'quake-counts.by-day.changelog')).filter(({ value }) => value === null);
  await eventually(async () => expect(await purged()).toHaveLength(6));
  survivor.signalGroup('SIGINT');
  expect(await survivor.ended).toMatchObject({ code: 0, stderr: '' });
});
