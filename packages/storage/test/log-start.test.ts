import { describe, expect, test } from 'vitest';
import { FOLDER, START_MS, STOPS } from './helpers.ts';
import { compactAll, compactedMachine, contentOf, keyedBatch, put, refill } from './keyed-logs.ts';

const stamp = (baseSequence) => ({ producer: { producerId: 1, producerEpoch: 0, baseSequence } });

/** Four committed batches of three records, two to a segment. Times fall as offsets rise. */
async function fourBatches() {
  const machine = await compactedMachine('', { compact: false, segmentBytes: 200 });
  for (let offset = 0; offset < 12; offset += 3) {
    const timestampMs = [0, 1, 2].map((delta) => START_MS - offset - delta);
    put(machine.log, 'a=1,b=1,c=1', { ...stamp(offset), timestampMs, epoch: offset });
  }
  machine.log.highWatermark = 12;
  return machine;
}

describe('the start of a log', () => {
  test.each(STOPS)('rises to the high watermark at most, never falls, and outlasts %s', async (how) => {
    const machine = await fourBatches();
    machine.log.highWatermark = 7;
    await machine.log.advanceStart(100);
    await machine.log.advanceStart(2);
    const log = await machine.restart(how);
    expect([log.startOffset, log.highWatermark, log.endOffset]).toEqual([7, 7, 12]);
    expect(await log.read({ offset: 6, endOffset: 12, maxBytes: 1000 })).toHaveLength(0);
  });

  test('takes whole segments with it at the next retention, whatever the policy', async () => {
    const machine = await fourBatches();
    for (const [startOffset, baseOffsets] of [
      [5, [0, 6]],
      [7, [6]],
      [12, [12]],
    ]) {
      await machine.log.advanceStart(startOffset);
      await machine.log.applyRetention();
      expect(machine.files('.log').map((path) => Number(path.slice(-24, -4)))).toEqual(baseOffsets);
      expect(machine.log.startOffset).toBe(startOffset);
    }
  });

  test('hides the records before it from a search by time', async () => {
    const { log } = await fourBatches();
    await log.advanceStart(4);
    expect(await log.findByTimestamp(0)).toEqual({ offset: 4, timestampMs: START_MS - 4 });
    expect(await log.findMaxTimestamp(12)).toEqual({ offset: 4, timestampMs: START_MS - 4 });
    expect(await log.findMaxTimestamp(4)).toBeUndefined();
  });

  test('stays where it is when the batch that holds it is truncated', async () => {
    const { log } = await fourBatches();
    await log.advanceStart(4);
    await log.truncateTo(5);
    expect([log.startOffset, log.endOffset, log.sizeBytes]).toEqual([4, 4, 0]);
  });

  test.each(STOPS)('may be inside the first batch that a follower gets, through %s', async (how) => {
    const { log: leader } = await fourBatches();
    await leader.advanceStart(4);
    const follower = await compactedMachine();
    await refill(follower.log, leader);
    const log = await follower.restart(how);
    expect([log.startOffset, log.epochOf(4), await contentOf(log)]).toEqual([4, 3, await contentOf(leader)]);
    for (const offset of [0, 3, 9])
      expect(log.findDuplicate(keyedBatch('a=1,b=1,c=1', stamp(offset)))?.baseOffset).toBe(offset);

    await follower.stop(how);
    follower.disk.removePath(`${FOLDER}/log-snapshot`);
    await follower.start();
    expect(await compactAll(follower)).toBe('9:a=1 10:b=1 11:c=1');
  });
});
