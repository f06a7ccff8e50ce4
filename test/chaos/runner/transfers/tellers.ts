import { once } from 'node:events';
import { entriesFor } from '../../../history/transfers.ts';
import { type Bank, startTeller } from '../../../interop/apps/teller.ts';
import { call } from '../load/http.ts';
import { keepCalling } from '../load/http-readers.ts';
import type { Client } from '../load/workload.ts';

const NAMES = ['gil', 'hal'];
const INTERVAL_MS = 400;
/** A worker makes a zombie of itself once in about this many transactions. */
const TURNS_A_ZOMBIE = 20;
const REJOIN = ['UNKNOWN_MEMBER_ID', 'FENCED_INSTANCE_ID', 'STALE_CURSOR'];

/** Workers that handle a bank's transfers until the client's signal aborts. */
export interface Tellers {
  name: string;
  /** Begins the names of their topics and group. */
  prefix: string;
  run(client: Client, bank: Bank): Promise<unknown>;
}

function runHttpTeller(client: Client, { input, ledger, group, history }: Bank, member: string) {
  const { random } = client;
  const settings = {
    topics: [input],
    autoCommit: false,
    maxRecords: 20,
    waitMs: 500,
    sessionTimeoutMs: 6000,
  };
  const poll = (url: string, cursor?: string) =>
    call(`${url}/groups/${group}/members/${member}/poll`, { body: { ...settings, cursor } });
  let cursor: string | undefined;
  let attempts = 0;
  /** A transaction to send, or to send again because its outcome is unknown. */
  let pending: { attempt: string; request: object; isRepeat: boolean } | undefined;

  function prepare(polled) {
    const attempt = `${member}:${attempts++}`;
    const records = polled.records.flatMap(({ value }) =>
      entriesFor(value, attempt).map((value, partition) => ({ topic: ledger, partition, value })),
    );
    const body = { records, commit: { group, member, cursor: polled.cursor } };
    const headers = random.below(2) ? { 'idempotency-key': attempt } : {};
    return { attempt, request: { body, headers }, isRepeat: false };
  }

  async function step(url: string) {
    if (!pending) {
      const polled = await poll(url, cursor);
      cursor = polled.cursor;
      if (polled.records.length === 0) return;
      pending = prepare(polled);
      if (random.below(TURNS_A_ZOMBIE) === 0) return haunt(url);
    }
    const { attempt, request, isRepeat } = pending;
    pending.isRepeat = true;
    await call(`${url}/transactions`, request).catch((error) => {
      if (error.code === 'CURSOR_ALREADY_USED' && isRepeat) return;
      if (error.code === 'STALE_CURSOR' && !isRepeat) history.outcomes.set(attempt, 'aborted');
      throw error;
    });
    history.outcomes.set(attempt, 'committed');
    pending = undefined;
  }

  /** Sends the pending transaction only after a successor has joined under the same name. */
  async function haunt(url: string) {
    const { attempt, request } = pending;
    [pending, cursor] = [undefined, undefined];
    await poll(url);
    history.outcomes.set(attempt, 'aborted');
    await call(`${url}/transactions`, request);
    client.fail(`The transaction ${attempt} committed after its member had been replaced.`);
  }

  return keepCalling(client, INTERVAL_MS, step, ({ code }) => {
    if (code === 'CURSOR_ALREADY_USED') client.fail(`${member} was told that a new cursor had been used.`);
    if (REJOIN.includes(code)) [pending, cursor] = [undefined, undefined];
  });
}

export const httpTellers: Tellers = {
  name: 'HTTP transfers',
  prefix: 'http',
  run: (client, bank) => Promise.all(NAMES.map((name) => runHttpTeller(client, bank, name))),
};

async function runJavaTeller({ name, brokers, meter, signal, fail }: Client, bank: Bank, id: string) {
  const stopped = once(signal, 'abort');
  await using teller = await startTeller(bank, {
    bootstrap: brokers.map(({ address }) => address).join(),
    transactionalId: id,
    turnsAZombie: TURNS_A_ZOMBIE,
    onFailure(errorName) {
      meter.failed(name, { name: errorName });
      teller.resume();
    },
  });
  await Promise.race([stopped, teller.exited]);
  if (!signal.aborted) fail(`A Java worker exited: ${teller.log}`);
}

export const javaTellers: Tellers = {
  name: 'Java transfers',
  prefix: 'java',
  run: (client, bank) => Promise.all(NAMES.map((name) => runJavaTeller(client, bank, name))),
};
