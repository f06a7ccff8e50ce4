import { readdirSync } from 'node:fs';
import { COMMAND_PATH } from '@highwater/supervisor';
import { expect, test } from 'vitest';
import { api, isFullyReplicated } from '../support/api.ts';
import { eventually, freePort, launch, pidsPrintedBy, temporaryDirectory } from '../support/commands.ts';

const PARTITIONS = 300;
const MEMBERS_PER_BROKER = 300;

const range = (count: number) => [...Array(count).keys()];

test.runIf(process.platform === 'linux')(
  'with 1,024 descriptors, 300 partitions and 300 waiting members on each broker, no replica goes offline',
  async () => {
    const port = await freePort(3);
    const urls = range(3).map((index) => `http://127.0.0.1:${port + index}`);
    const command = [process.execPath, COMMAND_PATH, 'start', '--port', port, '--dir', temporaryDirectory()];
    const start = launch('sh', ['-c', 'ulimit -n 1024 && exec "$@"', 'sh', ...command]);
    const pids = await pidsPrintedBy(start, 60_000);
    await api(urls[0], '/topics', { name: 'orders', partitions: PARTITIONS });
    await api(urls[0], '/topics', { name: 'signals', partitions: 1 });

    const poll = (url: string, group: string, body: object) =>
      api(url, `/groups/${group}/members/worker/poll`, { topics: ['signals'], ...body });
    const members = [];
    for (const index of range(MEMBERS_PER_BROKER / 20)) {
      const joins = urls.flatMap((url, broker) =>
        range(20).map(async (place) => {
          const group = `group-${broker}-${index}-${place}`;
          return {
            url,
            group,
            cursor: (await poll(url, group, { waitMs: 0, sessionTimeoutMs: 120_000 })).cursor,
          };
        }),
      );
      members.push(...(await Promise.all(joins)));
    }
    const polls = Promise.allSettled(
      members.map(async ({ url, group, cursor }) => {
        for (;;) {
          const reply = await poll(url, group, { cursor, waitMs: 30_000, sessionTimeoutMs: 120_000 });
          if (reply.records.length > 0) return reply.records[0].value;
          cursor = reply.cursor;
        }
      }),
    );
    const openFiles = () =>
      Object.entries(pids).map(([name, pid]) => [name, readdirSync(`/proc/${pid}/fd`).length]);
    for (const url of urls)
      await api(url, '/topics/orders/records', {
        records: range(PARTITIONS).map((partition) => ({ partition, value: 1 })),
      });
    await eventually(async () => expect(await isFullyReplicated(urls[0], 'orders')).toBe(true));
    const whileWaiting = Object.fromEntries(openFiles());

    await api(urls[0], '/topics/signals/records', { records: [{ value: 'go' }] });
    expect(await polls).toEqual(members.map(() => ({ status: 'fulfilled', value: 'go' })));
    expect(start.output.stdout + start.output.stderr).not.toMatch(
      /EMFILE|is offline|out of file descriptors/,
    );
    expect(whileWaiting['coordinator-1']).toBeLessThan(100);
  },
  180_000,
);
