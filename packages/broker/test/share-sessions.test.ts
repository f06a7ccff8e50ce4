import { KAFKA_ERRORS } from '@highwater/protocol/kafka';
import { partitionKey } from '@highwater/rpc';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  MAX_SESSION_PARTITIONS,
  MAX_SESSIONS,
  MAX_TOTAL_PARTITIONS,
  ShareSession,
  ShareSessions,
} from '../src/kafka/share-groups/share-sessions.ts';

const FULL = { errorCode: KAFKA_ERRORS.SHARE_SESSION_LIMIT_REACHED };

const connect = () => new AbortController().signal;
const refOf = (member: string | number) => ({ group: 'g', member: `${member}` });
const adding = (count: number) => ({
  added: Array.from({ length: count }, (_, partition) => ({ topicId: 't', partition })),
  forgotten: [],
});

test('sessions are limited, and a closed connection makes room', () => {
  const sessions = new ShareSessions(undefined, undefined);
  const [many, other] = [connect(), connect()];
  for (let member = 0; member < MAX_SESSIONS; member++) sessions.open(refOf(member), adding(1), many);
  expect(sessions.open(refOf('late'), adding(0), other)).toMatchObject(FULL);
  expect(sessions.open(refOf(0), adding(0), other)).toBeInstanceOf(ShareSession);
  sessions.onDisconnect(many);
  expect(sessions.open(refOf('late'), adding(0), other)).toBeInstanceOf(ShareSession);
});

test('partitions are limited in one session and in all, and forgotten ones make room', () => {
  const sessions = new ShareSessions(undefined, undefined);
  const most = adding(MAX_SESSION_PARTITIONS);
  sessions.open(refOf('small'), adding(0), connect());
  expect(sessions.resume(refOf('small'), 1, adding(MAX_SESSION_PARTITIONS + 1))).toMatchObject(FULL);
  for (let member = 0; member < MAX_TOTAL_PARTITIONS / MAX_SESSION_PARTITIONS; member++)
    expect(sessions.open(refOf(member), most, connect())).toBeInstanceOf(ShareSession);
  expect(sessions.resume(refOf('small'), 1, adding(1))).toMatchObject(FULL);
  sessions.resume(refOf(0), 1, { added: [], forgotten: [partitionKey('t', 0)] });
  expect(sessions.resume(refOf('small'), 1, adding(1))).toBeInstanceOf(ShareSession);
});

test("a member's locks are released once, after its last session has closed and answered", async () => {
  const steps = fc.array(fc.constantFrom('open', 'request', 'close', 'answer', 'disconnect'), {
    maxLength: 20,
  });
  const property = fc.asyncProperty(steps, async (script) => {
    const sessions = new ShareSessions(undefined, undefined);
    const answers: (() => void)[] = [];
    let latest: ShareSession | undefined;
    let holdsLocks = false;
    const share = {
      ended: false,
      async releaseAll() {
        expect([holdsLocks, latest.isClosed, latest.requestsInProgress]).toEqual([true, true, 0]);
        holdsLocks = false;
      },
    };
    for (const step of [...script, 'disconnect', ...script.map(() => 'answer')]) {
      if (step === 'open') {
        const before = latest;
        latest = sessions.open(refOf('m'), adding(0), connect()) as ShareSession;
        if (!holdsLocks) latest.forgotten.add(share as never);
        holdsLocks = true;
        if (before) sessions.onDisconnect(before.connection);
      } else if (step === 'answer') answers.shift()?.();
      else if (step === 'disconnect') latest && sessions.onDisconnect(latest.connection);
      else {
        const epoch = step === 'close' ? -1 : (latest?.nextEpoch ?? 1);
        const session = sessions.resume(refOf('m'), epoch);
        if (session instanceof ShareSession)
          void sessions.serve(session, epoch, () => new Promise<void>((resolve) => answers.push(resolve)));
      }
      await new Promise(setImmediate);
    }
    expect(holdsLocks).toBe(false);
  });
  await fc.assert(property, { seed: 932, numRuns: 200 });
});
