import { decodeCursor, encodeCursor, offsetAfterCuts } from '@highwater/rpc';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LeaderEpochCache } from '../../storage/src/log/leader-epoch-cache.ts';

test('through any elections, a position goes back to the first offset whose record has changed, and no further', () => {
  const term = fc.record({ lostCount: fc.option(fc.nat(6), { freq: 2 }), writtenCount: fc.nat(4) });
  const property = fc.property(fc.array(term, { maxLength: 12 }), (terms) => {
    const history = new LeaderEpochCache();
    /** Each record is the epoch that wrote it. */
    let log: number[] = [];
    let uncleanEpoch: number | undefined;
    const logsByEpoch = terms.map(({ lostCount, writtenCount }, epoch) => {
      if (lostCount !== null) {
        log = log.slice(0, Math.max(0, log.length - lostCount));
        history.truncateTo(log.length);
        uncleanEpoch = epoch;
      }
      if (writtenCount > 0) history.add(epoch, log.length);
      log = [...log, ...Array(writtenCount).fill(epoch)];
      return log;
    });
    const epochStarts = uncleanEpoch === undefined ? undefined : history.startsUpTo(uncleanEpoch, log.length);
    for (const [epoch, earlier] of logsByEpoch.entries()) {
      for (let offset = 0; offset <= earlier.length; offset++) {
        const changed = earlier.slice(0, offset).findIndex((record, at) => log[at] !== record);
        expect(offsetAfterCuts({ epochStarts }, offset, epoch)).toBe(changed < 0 ? offset : changed);
      }
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('a cursor keeps each position with whichever optional fields it has', () => {
  const optional = fc.option(fc.maxSafeNat(), { nil: undefined, freq: 2 });
  const position = fc.record({
    assignmentEpoch: fc.nat(),
    offset: fc.maxSafeNat(),
    rewoundFrom: optional,
    readFrom: optional,
    pendingFrom: optional,
    validInEpoch: optional,
  });
  const property = fc.property(fc.array(position), (list) => {
    const positions = new Map(list.map((one, partition) => [`id/${partition}`, { ...one }]));
    const text = encodeCursor({ owner: 'owner', session: 'session', sequence: 1, positions }, 'secret');
    expect(decodeCursor(text, 'owner').positions).toEqual(positions);
  });
  fc.assert(property, { seed: 1 });
});
