// Uses logs in the folder that it is given, after taking every descriptor that the process has left.
import { randomUUID } from 'node:crypto';
import { closeSync, openSync } from 'node:fs';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { decodeRecords, encodeBatch, splitBatches } from '@highwater/protocol';
import { nodeDisk, openLogDirectory } from '../../src/index.ts';

const [path, configText] = process.argv.slice(2);
const config = JSON.parse(configText);
const clock = {
  wallMs: Date.now,
  monotonicMs: Date.now,
  defer: queueMicrotask,
  after: () => ({ cancel() {} }),
};
const options = { disk: nodeDisk, clock, path, brokerId: 1, newId: randomUUID, onNotice() {} };
const directory = await openLogDirectory(options);
const idOf = (partition: number) => ({ topic: 'orders', topicId: 'orders-id', partition });

const taken: number[] = [];
function takeEveryDescriptor() {
  try {
    for (;;) taken.push(openSync(devNull, 'r'));
  } catch (error) {
    if (error.code !== 'EMFILE') throw error;
  }
}

async function append(log, text: string) {
  takeEveryDescriptor();
  log.appendAsLeader(encodeBatch([{ key: null, value: Buffer.from(text), headers: [], timestampMs: 1 }]), 0);
  await log.sync();
}

async function valuesOf(log) {
  const values: string[] = [];
  while (values.length < log.endOffset) {
    const bytes = await log.read({ offset: values.length, endOffset: log.endOffset, maxBytes: 1 << 20 });
    for (const batch of splitBatches(bytes))
      for (const { value } of decodeRecords(batch)) values.push(`${value}`);
  }
  return values;
}

takeEveryDescriptor();
const logs = await Promise.all([0, 1, 2].map((partition) => directory.openLog(idOf(partition), config)));
for (let index = 0; index < 12; index++) await Promise.all(logs.map((log) => append(log, `${index}`)));
await logs[0].close();
takeEveryDescriptor();
logs[0] = await directory.openLog(idOf(0), config);
const starved = await Promise.all(logs.map(valuesOf));
await logs[2].close();
takeEveryDescriptor();
await directory.remove(idOf(2));

takeEveryDescriptor();
const file = nodeDisk.open(join(path, 'temporary'), 'empty');
await file.write(Buffer.from('before, '), 0);
await nodeDisk.rename(join(path, 'temporary'), join(path, 'final'));
await file.write(Buffer.from('after'), 8);
const renamed = `${await nodeDisk.readFile(join(path, 'final'))}`;

await append(logs[1], 'later');
for (const fd of taken) closeSync(fd);
console.log(JSON.stringify({ starved, renamed, later: await valuesOf(logs[1]) }));
