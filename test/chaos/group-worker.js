// A member of the group "workers" that sends each request to a random broker, and prints each record that it handles.
import { writeSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';

const [name, ...urls] = process.argv.slice(2);
const tell = (event) => writeSync(1, `${JSON.stringify(event)}\n`);
process.stdin.on('end', () => process.exit()).resume();

for (let cursor; ; ) {
  const url = urls[Math.floor(Math.random() * urls.length)];
  const reply = await fetch(`${url}/v1/groups/workers/members/${name}/poll`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ topics: ['events'], cursor, maxRecords: 20, sessionTimeoutMs: 3000 }),
  })
    .then((response) => response.json())
    .catch(() => ({ retriable: true }));
  if (reply.code === 'UNKNOWN_MEMBER_ID') cursor = undefined;
  else if (reply.code && !reply.retriable) throw new Error(reply.detail);
  for (const { partition, offset, key, value } of reply.records ?? []) {
    await delay(2);
    tell({ partition, offset, key, value, atNs: String(process.hrtime.bigint()) });
  }
  cursor = reply.cursor ?? cursor;
}
