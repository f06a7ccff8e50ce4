// A scripted broker gives the timings and faults that a real one cannot be made to give on demand.

import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LockLostError, RetryJob, Worker } from '../src/index.ts';
import { SettleRequests } from '../src/worker/settle-requests.ts';

const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 5 });
const never = () => new Promise(() => {});
const aborted = ({ signal }) => once(signal, 'abort');
const NO_LEADER = { status: 503, code: 'LEADER_NOT_AVAILABLE', detail: 'No leader.' };

/** A job's receipt is `partition:offset`. `onSettle` and `onReceive` may delay a reply, and `onSettle` may replace it. */
async function start(partitions: number[], options, { onSettle = (_) => {}, onReceive = (_) => {} } = {}) {
  const waiting = [];
  let offset = 0;
  const add = (partition: number) => {
    const place = { topic: 't', partition, offset, receipt: `${partition}:${offset++}`, attempt: 1 };
    waiting.push({ ...place, timestamp: 0, key: null, value: '1', valueFormat: 'text', headers: [] });
  };
  partitions.forEach(add);
  const [settles, warnings, settled] = [[], [], []];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    let reply: object;
    if (request.url.endsWith('/settle')) {
      settles.push(body);
      reply = (await onSettle(body)) ?? { refused: [] };
    } else {
      const records = waiting.splice(0, body.maxRecords);
      await onReceive(records);
      reply = { records, lockMs: body.lockMs ?? 30_000 };
    }
    response
      .writeHead(reply.status ?? 200, { 'content-type': 'application/json' })
      .end(JSON.stringify(reply));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const worker = new Worker({
    bootstrap: `127.0.0.1:${server.address().port}`,
    queue: 'q',
    topics: 't',
    onWarning: (warning) => warnings.push(warning),
    onSettled: ({ offset }) => settled.push(offset),
    ...options,
  });
  const lost = () => warnings.filter((warning) => warning instanceof LockLostError);
  return { worker, running: worker.run(), add, waiting, settles, settled, lost, warnings };
}

function gate() {
  let open: () => void;
  const opened = new Promise<void>((resolve) => {
    open = () => resolve();
  });
  return { open, opened };
}

const names = (body, partition: number) => JSON.stringify(body).includes(`"${partition}:`);

test('a partition that does not answer loses its own locks, and no other', async () => {
  const done = gate();
  const handler = (job) => (job.partition === 0 ? aborted(job) : done.opened);
  const onSettle = (body) => (names(body, 0) ? never() : undefined);
  const { worker, settles, settled, lost } = await start(
    [0, 1],
    { concurrency: 2, lockMs: 1_000, handler },
    { onSettle },
  );
  await eventually(() => expect(settles.filter((body) => names(body, 1)).length).toBeGreaterThan(3));
  done.open();
  await worker.close();
  expect(lost()).toMatchObject([{ job: { partition: 0 }, message: expect.stringContaining('No renewal') }]);
  expect(settled).toEqual([1]);
  expect(settles.filter((body) => names(body, 0) && !body.extend)).toEqual([]);
});

test.each([
  ['hangs', (healed) => healed.opened],
  ['fails', (healed) => (healed.isOpen ? undefined : NO_LEADER)],
])("while one partition's settlement %s, those of others are confirmed", async (_, fault) => {
  const healed = gate();
  const onSettle = (body) => (names(body, 0) ? fault(healed) : undefined);
  const { worker, add, settles, settled, lost } = await start([0], { handler() {} }, { onSettle });
  await eventually(() => expect(settles).not.toEqual([]));
  for (const partition of [0, 1, 0, 1]) add(partition);
  await eventually(() => expect(settled).toEqual([2, 4]));
  healed.isOpen = true;
  healed.open();
  await worker.close();
  expect([settled.toSorted(), lost()]).toEqual([[0, 1, 2, 3, 4], []]);
});

test('slots are free while settlements travel, until too many are not confirmed', async () => {
  const healed = gate();
  const handler = vi.fn();
  const jobs = Array(3_000).fill(0);
  const { worker, settles, settled } = await start(
    jobs,
    { concurrency: 100, handler },
    { onSettle: () => healed.opened },
  );
  // The second request leaves only once the first has been slow for a while.
  await eventually(() => expect([handler.mock.calls.length, settles.length]).toEqual([1_200, 2]));
  await new Promise((resolve) => setTimeout(resolve, 50));
  expect(handler).toHaveBeenCalledTimes(1_200);
  healed.open();
  await eventually(() => expect(settled).toHaveLength(3_000));
  expect(settles.length).toBeLessThanOrEqual(30);
  await worker.close();
});

test('a job whose reply came late starts only if its lock can be renewed', async () => {
  const handler = vi.fn();
  const { worker, settled, lost } = await start(
    [0, 0],
    { concurrency: 2, lockMs: 600, handler },
    {
      onReceive: (records) => records.length > 0 && new Promise((resolve) => setTimeout(resolve, 350)),
      onSettle: ({ extend }) =>
        extend && { refused: [{ receipt: '0:0', code: 'LOCK_LOST', message: 'Expired.' }] },
    },
  );
  await eventually(() => expect(settled).toEqual([1]));
  await worker.close();
  expect(handler.mock.calls.map(([{ offset }]) => offset)).toEqual([1]);
  expect(lost()).toMatchObject([{ job: { offset: 0 }, message: expect.stringContaining('Expired.') }]);
});

test('a refused renewal aborts the signal, also for a handler that looks at it only afterwards', async () => {
  const [done, onFailure] = [gate(), vi.fn()];
  let reason: unknown;
  const handler = async (job) => {
    await done.opened;
    reason = job.signal.reason;
    job.signal.throwIfAborted();
  };
  const onSettle = () => ({ refused: [{ receipt: '0:0', code: 'LOCK_LOST', message: 'Expired.' }] });
  const { worker, settles, lost } = await start([0], { lockMs: 900, handler, onFailure }, { onSettle });
  await eventually(() => expect(lost()).toHaveLength(1));
  done.open();
  await worker.close();
  expect(reason).toBe(lost()[0]);
  expect([settles, onFailure.mock.calls]).toEqual([[{ extend: [{ receipt: '0:0', lockMs: 900 }] }], []]);
});

test('whatever a handler or a callback throws, the job is released with a reason that a broker takes', async () => {
  const warned = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warned.mockRestore());
  const thrown = [undefined, { toJSON: () => JSON.parse('') }, new Error(`${'a'.repeat(999)}😀`)];
  const { worker, settles } = await start([0, 0, 0], {
    concurrency: 3,
    handler: ({ offset }) => Promise.reject(thrown[offset]),
    onFailure: () => Promise.reject(new Error('The log is full.')),
    onSettled: () => JSON.parse(''),
  });
  await eventually(() => expect(settles).not.toEqual([]));
  await worker.close();
  expect(settles.flatMap(({ release }) => release.map(({ reason }) => reason))).toEqual([
    'undefined',
    expect.stringContaining('cannot be turned into text'),
    `${'a'.repeat(999)}\uFFFD`,
  ]);
  expect(warned.mock.calls.map(([{ message }]) => message)).toEqual([
    "The worker's onFailure threw: The log is full.",
    expect.stringContaining("The worker's onSettled threw"),
  ]);
});

test('a settlement that is refused for good ends the worker with that error', async () => {
  const onSettle = () => ({ status: 403, code: 'GROUP_AUTHORIZATION_FAILED', detail: 'No right.' });
  const { worker, running, lost } = await start([0], { handler() {} }, { onSettle });
  await expect(running).rejects.toThrow('No right.');
  expect(lost()).toMatchObject([{ message: expect.stringContaining('may run again') }]);
  await worker.close();
  await expect(worker.run()).rejects.toThrow('A worker runs once');
});

test.each([1, 2, 3])(
  'through random failures, each job is settled once, as its handler said (seed %i)',
  async (seed) => {
    let state = seed;
    const random = (limit: number) => {
      state = (state * 48_271) % 2_147_483_647;
      return state % limit;
    };
    const sleep = () => new Promise((resolve) => setTimeout(resolve, random(4)));
    const partitions = Array.from({ length: 300 }, () => random(5));
    const taken = [];
    let [runningCount, peakCount] = [0, 0];
    async function handler({ offset }) {
      peakCount = Math.max(peakCount, ++runningCount);
      await sleep();
      runningCount--;
      if (offset % 3 === 0) throw new Error('Failed.');
    }
    async function onSettle({ accept, release }) {
      await sleep();
      if (random(4) === 0) return NO_LEADER;
      taken.push(
        ...accept.map((receipt) => `accept ${receipt}`),
        ...release.map(({ receipt }) => `release ${receipt}`),
      );
    }
    const { worker, settled, lost } = await start(partitions, { concurrency: 16, handler }, { onSettle });
    await eventually(() => expect(settled).toHaveLength(300));
    await worker.close();
    const expected = partitions.map(
      (partition, offset) => `${offset % 3 ? 'accept' : 'release'} ${partition}:${offset}`,
    );
    expect([taken.sort(), peakCount, lost()]).toEqual([expected.sort(), 16, []]);
  },
);

test("a RetryJob with no delay leaves the wait to the queue's back-off", async () => {
  const { worker, settles } = await start([0], { handler: () => Promise.reject(new RetryJob('Busy.')) });
  await eventually(() => expect(settles).not.toEqual([]));
  await worker.close();
  expect(settles[0].release).toEqual([{ receipt: '0:0', reason: 'Busy.' }]);
});

test('after jobTimeoutMs a job is released and its slot is free, whether or not its handler heeds the signal', async () => {
  const [jobs, onFailure] = [[], vi.fn()];
  const handler = (job) => [never, aborted, () => {}][jobs.push(job) - 1](job);
  const { worker, settles, settled, lost } = await start([0, 0, 0], { jobTimeoutMs: 50, handler, onFailure });
  await eventually(() => expect(settled).toHaveLength(3));
  await worker.close();
  const reason = "The job did not end within the worker's jobTimeoutMs of 50 ms.";
  expect(settles.flatMap(({ release }) => release)).toEqual(
    ['0:0', '0:1'].map((receipt) => ({ receipt, reason })),
  );
  expect(jobs.map(({ signal }) => signal.reason?.message)).toEqual([reason, reason, undefined]);
  expect([onFailure.mock.calls.length, lost()]).toEqual([2, []]);
});

test('with no jobTimeoutMs, a job that has run for an hour gives one warning', async () => {
  const [done, handler] = [gate(), vi.fn(() => done.opened)];
  const now = performance.now.bind(performance);
  let skippedMs = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now() + skippedMs);
  const sent = vi.spyOn(SettleRequests.prototype, 'send');
  const isFulfilled = ({ type }) => type === 'fulfilled';
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
  onTestFinished(() => {
    vi.useRealTimers();
    clock.mockRestore();
    sent.mockRestore();
  });
  const { worker, warnings } = await start([0], { lockMs: 7_200_000, handler });
  await eventually(() => expect(handler).toHaveBeenCalled());
  for (let count = 1; count <= 4; count++) {
    skippedMs += 2_400_000;
    vi.advanceTimersByTime(2_400_000);
    await eventually(() => expect(sent.mock.settledResults.filter(isFulfilled)).toHaveLength(count));
    expect(warnings).toHaveLength(count === 1 ? 0 : 1);
  }
  done.open();
  await worker.close();
  expect(warnings).toMatchObject([{ message: expect.stringContaining('over an hour') }]);
});
