// A process that adds to `/count` by compare-and-set, and prints each value that it has committed.
import { writeSync } from 'node:fs';
import { openStore, type StoreCursor } from '@highwater/metadata';

const [url = '', times] = process.argv.slice(2);
const store = await openStore(url);
let after: StoreCursor | undefined;
let count = 0;
for (let done = 0; done < Number(times); ) {
  const { cursor, changes } = await store.read({ after, waitMs: 0, leasePrefixes: [] });
  after = cursor;
  count = Number(new Map(changes).get('/count') ?? count);
  // The padding makes the file grow under the other processes.
  if (
    await store.transact(cursor, [
      ['/count', `${count + 1}`],
      ['/padding', 'x'.repeat(4000)],
    ])
  ) {
    writeSync(1, `${count + 1}\n`);
    done++;
  }
}
await store.close();
