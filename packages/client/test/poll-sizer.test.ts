import { expect, test } from 'vitest';
import { PollSizer } from '../src/consumer/poll-sizer.ts';
import { consumerSettings } from '../src/consumer/settings.ts';

function setUp(options = {}) {
  let nowMs = 0;
  const sizer = new PollSizer(consumerSettings(options), () => nowMs);
  /** Handles one poll, or as much of it as is not given back. */
  function handle(msPerRecord: number, during = () => {}) {
    let count = 0;
    sizer.begin();
    do {
      nowMs += msPerRecord;
      sizer.noteHandled(1);
    } while (++count < sizer.maxRecords && !sizer.isOverdue());
    during();
    sizer.end();
    return { count, next: sizer.maxRecords, readsAhead: sizer.readsAhead };
  }
  return { sizer, handle };
}

test('a poll holds about 100 ms of work, between maxPollRecords and 10,000 records', () => {
  const { handle } = setUp();
  expect(handle(1 / 16)).toEqual({ count: 500, next: 1600, readsAhead: true });
  expect(handle(0)).toEqual({ count: 1600, next: 10_000, readsAhead: true });
  expect(setUp().handle(10)).toEqual({ count: 500, next: 500, readsAhead: false });
});

test('a loop that slows down gives the rest of a large poll back', () => {
  const { handle } = setUp();
  handle(0);
  expect(handle(10)).toEqual({ count: 500, next: 500, readsAhead: false });
});

test('a given maxPollRecords is kept to, unless readAhead is given too', () => {
  expect(setUp({ maxPollRecords: 10 }).handle(0)).toMatchObject({ next: 10, readsAhead: false });
  expect(setUp({ maxPollRecords: 10, readAhead: true }).handle(1)).toMatchObject({
    next: 100,
    readsAhead: true,
  });
});

test('a poll that served a transaction is followed by a plain one', () => {
  const { sizer, handle } = setUp();
  expect(handle(0, () => sizer.holdBack())).toMatchObject({ next: 500, readsAhead: false });
});
