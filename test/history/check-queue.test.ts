import { expect, test } from 'vitest';
import { checkQueue } from './check-queue.ts';
import { type DeadLetter, type Job, QueueHistory } from './queue-history.ts';

const SETTINGS = { name: 'q', maxAttempts: 3, backoff: { initialMs: 100, multiplier: 2, maxMs: 1000 } };
const LOCK_MS = 1000;

/** An ordered queue with the job `a`. Each request takes no time unless it says so. */
function script() {
  let nowMs = 0;
  const history = new QueueHistory({ ...SETTINGS, orderByKey: true }, () => nowMs);
  const jobs: Job[] = [];
  const final = { deadLetters: [] as DeadLetter[], dead: 0 };
  const placeOf = (value: string) => ({ value, partition: 0, offset: value.charCodeAt(0) });
  const play = {
    jobs,
    final,
    wait: (ms: number) => (nowMs += ms),
    write: (value: string, more: Partial<Job> = {}) =>
      jobs.push({ value, partition: 0, key: 'k', sentMs: nowMs, outcome: placeOf(value).offset, ...more }),
    beginReceive() {
      const end = history.beginReceive();
      return (attempt: number, value = 'a') => {
        const receipt = `r${history.deliveries.length}`;
        end([{ ...placeOf(value), attempt, receipt }], LOCK_MS);
        return receipt;
      };
    },
    receive: (attempt: number, value = 'a') => play.beginReceive()(attempt, value),
    settle(kind: string, receipt: string, { outcome = 'confirmed', ...more }: Record<string, unknown> = {}) {
      const end = history.beginSettle({
        [kind]: [kind === 'accept' ? receipt : { receipt, reason: receipt, ...more }],
      });
      if (outcome !== 'unknown')
        end({ refused: outcome === 'confirmed' ? [] : [{ receipt, code: outcome as never, message: '' }] });
      return receipt;
    },
    finish: (attempt: number, value = 'a') => play.settle('accept', play.receive(attempt, value)),
    bury(cause: DeadLetter['cause'], attempts: number, reason?: string) {
      final.deadLetters.push({ ...placeOf('a'), cause, attempts, reason });
      final.dead = 1;
    },
    kill: () => play.bury('rejected', 1, play.settle('reject', play.receive(1))),
    redrive() {
      history.beginRedrive();
      final.dead = 0;
    },
    kinds: () => [...new Set(checkQueue(jobs, history, final).map(({ kind }) => kind))],
  };
  play.write('a');
  return play;
}

type Play = (queue: ReturnType<typeof script>) => unknown;
const UNKNOWN = { outcome: 'unknown' };
const LOST = { outcome: 'LOCK_LOST' };

const SOUND: Record<string, Play> = {
  'an acceptance whose outcome is unknown may be the end': (q) => q.settle('accept', q.receive(1), UNKNOWN),
  'it may also have failed'(q) {
    q.settle('accept', q.receive(1), UNKNOWN);
    q.wait(LOCK_MS);
    q.finish(2);
  },
  'a repeated settlement is refused'(q) {
    q.settle('accept', q.settle('accept', q.receive(1), UNKNOWN), LOST);
  },
  'a write whose outcome is unknown need not be delivered'(q) {
    q.write('b', { outcome: undefined });
    q.finish(1);
  },
  'lost replies use up attempts': (q) => q.finish(3),
  'lost replies can kill a job': (q) => q.bury('lock-expired', 3),
  'a lock counts from the start of a slow receive, whose reply may come last'(q) {
    const slow = q.beginReceive();
    q.wait(LOCK_MS);
    q.finish(2);
    q.wait(10);
    q.settle('accept', slow(1), LOST);
  },
  'an extension whose outcome is unknown may shorten a lock'(q) {
    q.settle('extend', q.receive(1), { lockMs: 100, ...UNKNOWN });
    q.wait(100);
    q.finish(2);
  },
  'a release whose outcome is unknown may have lost to the expiry'(q) {
    q.settle('release', q.receive(1), { delayMs: 5000, ...UNKNOWN });
    q.wait(LOCK_MS);
    q.finish(2);
  },
  'a dead job frees its key, and comes back after a redrive'(q) {
    q.write('b');
    q.kill();
    q.finish(1, 'b');
    q.wait(10);
    q.redrive();
    q.finish(1);
  },
  'other keys, and jobs without one, overtake'(q) {
    for (const [value, key] of Object.entries({ b: 'other', c: null, d: null })) q.write(value, { key });
    for (const value of 'dcba') {
      q.finish(1, value);
      q.wait(10);
    }
  },
};

test.each(Object.entries(SOUND))('it finds nothing wrong: %s', (_, play) => {
  const queue = script();
  play(queue);
  expect(queue.kinds()).toEqual([]);
});

/** Settles the first attempt, and has the second accepted after a wait. */
const again =
  (waitMs: number, kind?: string, more?: Record<string, unknown>): Play =>
  (q) => {
    const receipt = q.receive(1);
    if (kind) q.settle(kind, receipt, more);
    q.wait(waitMs);
    q.finish(2);
  };

const all =
  (...plays: Play[]): Play =>
  (q) => {
    for (const play of plays) {
      play(q);
      q.wait(10);
    }
  };
const finish: Play = (q) => q.finish(1);
const kill: Play = (q) => q.kill();
const redrive: Play = (q) => q.redrive();
const expire: Play = (q) => q.bury('lock-expired', 3);

test.each<[string, string, Play]>([
  ['lost job', 'is never delivered', () => {}],
  ['lost job', 'is released and forgotten', (q) => q.settle('release', q.receive(1))],
  [
    'lost job',
    'vanishes after a refused acceptance',
    all(
      (q) => q.receive(1),
      (q) => q.wait(LOCK_MS),
      (q) => q.settle('accept', 'r0', LOST),
    ),
  ],
  [
    'wrong job',
    'was refused',
    all(
      (q) => q.write('b', { outcome: 'refused' }),
      finish,
      (q) => q.finish(1, 'b'),
    ),
  ],
  ['wrong job', 'is at another offset', all((q) => (q.jobs[0].outcome = 7), finish)],
  ['delivered after acceptance', 'comes again', again(2 * LOCK_MS, 'accept')],
  ['delivered early', 'was written with a delay', all((q) => (q.jobs[0].deliverAtMs = 50), finish)],
  ['delivered early', 'was released with a delay', again(400, 'release', { delayMs: 500 })],
  ['delivered early', 'may have been released', again(50, 'release', UNKNOWN)],
  [
    'delivered early',
    'backs off for the second time',
    all(
      (q) => q.settle('release', q.receive(2)),
      (q) => q.wait(150),
      (q) => q.finish(3),
    ),
  ],
  ['two live locks', 'is locked', again(900)],
  ['two live locks', 'had its lock extended', again(1900, 'extend', { lockMs: 2000 })],
  [
    'lock lost early',
    'is still locked',
    all(
      (q) => q.settle('release', q.receive(1), LOST),
      (q) => q.settle('accept', 'r0'),
    ),
  ],
  ['wrong attempt', 'passes the limit', (q) => q.finish(4)],
  [
    'wrong attempt',
    'repeats an attempt',
    all(
      (q) => q.receive(1),
      (q) => q.wait(LOCK_MS),
      finish,
    ),
  ],
  ['wrong attempt', 'dies with attempts left', (q) => q.bury('lock-expired', 2)],
  [
    'key out of order',
    'is overtaken',
    all(
      (q) => q.write('b'),
      (q) => q.finish(1, 'b'),
      finish,
    ),
  ],
  [
    'key out of order',
    'is overtaken while it backs off',
    all(
      (q) => q.write('b'),
      (q) => q.settle('release', q.receive(1)),
      (q) => q.finish(1, 'b'),
      (q) => q.wait(100),
      (q) => q.finish(2),
    ),
  ],
  [
    'key out of order',
    'comes back while its key is busy',
    all(
      (q) => q.write('b'),
      kill,
      (q) => q.receive(1, 'b'),
      redrive,
      finish,
      (q) => q.settle('accept', 'r1'),
    ),
  ],
  ['bad receipt honoured', 'is accepted twice', (q) => q.settle('accept', q.finish(1))],
  ['bad receipt honoured', 'is extended after its acceptance', all(finish, (q) => q.settle('extend', 'r0'))],
  [
    'bad receipt honoured',
    'is accepted with a forged receipt',
    all(finish, (q) => q.settle('accept', 'forged')),
  ],
  [
    'missing dead letter',
    'is rejected a second time',
    all(kill, redrive, (q) => q.settle('reject', q.receive(1)), expire),
  ],
  ['extra dead letter', 'is rejected once', all(kill, (q) => q.bury('rejected', 1, 'r0'), redrive, finish)],
  ['extra dead letter', 'expires once', all(expire, expire)],
  ['extra dead letter', 'is accepted', all(finish, expire, (q) => (q.final.dead = 0))],
  [
    'extra dead letter',
    'dies of a refused rejection',
    all(
      (q) => q.receive(1),
      (q) => q.wait(LOCK_MS),
      (q) => q.bury('rejected', 1, q.settle('reject', 'r0', LOST)),
    ),
  ],
  ['back from the dead', 'was not redriven', all(kill, finish, redrive)],
  [
    'back from the dead',
    'comes back twice',
    all(
      kill,
      redrive,
      (q) => q.receive(1),
      (q) => q.wait(LOCK_MS),
      finish,
    ),
  ],
  ['wrong count of dead', 'does not come back', all(kill, redrive)],
])('it reports "%s" for a job that %s', (kind, _, play) => {
  const queue = script();
  play(queue);
  expect(queue.kinds()).toEqual([kind]);
});
