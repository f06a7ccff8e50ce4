import { readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { COMMAND_PATH } from '@highwater/supervisor';
import { beforeEach, expect, test } from 'vitest';
import { api } from '../support/api.ts';
import { sharedCluster } from '../support/client.ts';
import { launch, temporaryDirectory } from '../support/commands.ts';

const ROOT = new URL('../../', import.meta.url);
const ADDRESS = /\b(?:localhost|127\.0\.0\.1):909([2-4])\b/g;
/** Whatever calls curl or a tool, or sets a variable. Starting services is tested elsewhere. */
const RUNNABLE = /^\w+=\S|(^|[|(;]\s*)(curl |(npx )?highwater (?!start|broker|controller|coordinator)\w)/;

// An error status fails curl, and a stream, which has no end, is read for a second.
const PRELUDE = `
curl() {
  if [[ "$*" == */stream* ]]; then command curl -sS --noproxy '*' --fail --max-time 1 "$@" || [[ $? == 28 ]]
  else command curl -sS --noproxy '*' --fail "$@"; fi
}
highwater() {
  if [[ "$*" =~ dump-log|--bootstrap-server|--broker-list ]]; then "$NODE" "$COMMAND" "$@"
  else "$NODE" "$COMMAND" "$@" --bootstrap-server "$BOOTSTRAP"; fi
}
npx() { "$@"; }
trap 'echo "Failed: $BASH_COMMAND" >&2' ERR
`;

function commandsOf(page: string) {
  const blocks = readFileSync(new URL(page, ROOT), 'utf8').matchAll(/^```sh\r?\n(.*?)^```/gms);
  return Array.from(blocks, ([, block]) => block.replace(/\\\r?\n/g, '').split(/\r?\n/))
    .flat()
    .filter((command) => RUNNABLE.test(command));
}

const shared = sharedCluster();

beforeEach(async () => {
  const { admin, cluster } = shared;
  for (const { name } of await admin.listQueues()) await admin.deleteQueue(name);
  for (const { name } of await admin.listGroups()) {
    for (const member of (await admin.describeGroup(name)).members) {
      await api(cluster.url, `/groups/${name}/members/${member.name}`, undefined, 'DELETE');
    }
    await admin.deleteGroup(name);
  }
  for (const { name } of await admin.listTopics()) await admin.deleteTopic(name);
});

/** Runs them in order in one shell, as a reader would, and resolves to what they print. */
async function run(commands: string[]) {
  const { cluster } = shared;
  for (const command of commands) {
    if (command.includes('curl '))
      expect(command, 'curl must name a local broker').toMatch(new RegExp(ADDRESS.source));
  }
  const cwd = temporaryDirectory();
  symlinkSync(cluster.dir, join(cwd, 'data'));
  writeFileSync(join(cwd, 'events.ndjson'), '{"user":{"id":7}}\n{"user":{"id":8}}\n');
  const script = commands.join('\n').replace(ADDRESS, (_, digit) => new URL(cluster.urlOf(digit - 1)).host);
  const env = { ...process.env, NODE: process.execPath, COMMAND: COMMAND_PATH, BOOTSTRAP: cluster.bootstrap };
  const { code, stdout, stderr } = await launch('bash', ['-eEo', 'pipefail', '-c', PRELUDE + script], {
    cwd,
    env,
  }).ended;
  expect(code, `${stdout}\n${stderr}`).toBe(0);
  return stdout;
}

test("the README's walk-through reads back what it writes, on an empty cluster", async () => {
  const commands = commandsOf('README.md');
  const [value] = /"value":\{.*?\}/.exec(commands.join('\n'));
  expect(await run(commands)).toContain(value);
});

const pages = readdirSync(new URL('docs', ROOT))
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`)
  .filter((page) => commandsOf(page).length > 0);

test('the pages with commands are found', () => {
  expect(pages).toEqual(
    expect.arrayContaining(['docs/command-line.md', 'docs/consumer-groups.md', 'docs/http-api.md']),
  );
});

test.each(pages)('the commands of %s succeed', async (page) => {
  const commands = commandsOf(page);
  // Pages take the README's topic for granted, unless they create it.
  if (!commands.some((command) => /--create --topic orders |"name":"orders"/.test(command))) {
    await api(shared.cluster.url, '/topics/orders/records', {
      records: [{ key: 'ada', value: { total: 12.5 } }],
    });
  }
  expect(await run(commands)).not.toBe('');
});
