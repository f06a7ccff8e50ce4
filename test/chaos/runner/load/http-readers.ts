import { repeat } from '../../../support/time.ts';
import { call } from './http.ts';
import {
  beginPoll,
  type Client,
  type Load,
  noteCommit,
  partitionName,
  READ_INTERVAL_MS,
  type Workload,
} from './workload.ts';

const GROUP = 'http-group';
const MAX_RECORDS = 2000;
/** A member leaves and joins again after about this many polls. */
const POLLS_A_MEMBERSHIP = 100;

/** Runs `step` against any broker, again and again. */
export function keepCalling(
  load: Client,
  intervalMs: number,
  step: (url: string) => Promise<void>,
  onError = (_error) => {},
) {
  return repeat(
    () => intervalMs,
    load.signal,
    () =>
      step(`${load.random.pick(load.brokers).url}/v1`).catch((error) => {
        load.meter.failed(load.name, error);
        onError(error);
      }),
  );
}

function readPartition(load: Load, partition: number) {
  let offset = 0;
  let spell = 0;
  async function read(url: string) {
    const note = beginPoll(load);
    const query = `offset=${offset}&maxRecords=${MAX_RECORDS}&waitMs=500`;
    const page = await call(`${url}/topics/${load.topic}/partitions/${partition}/records?${query}`);
    note(`reader#${spell}`, partition, page.records);
    offset = page.nextOffset;
  }
  return keepCalling(load, READ_INTERVAL_MS, read, ({ code, message }) => {
    if (code !== 'OFFSET_OUT_OF_RANGE') return;
    load.fail(`${partitionName(load, partition)}: a reader that had got to ${offset} was told: ${message}`);
    [offset, spell] = [0, spell + 1];
  });
}

export const plainReaders: Workload = {
  name: 'plain HTTP readers',
  run: (load) => Promise.all(load.partitions.map((partition) => readPartition(load, partition))),
};

function runMember(load: Load, name: string, autoCommit: boolean) {
  const settings = {
    topics: [load.topic],
    autoCommit,
    maxRecords: MAX_RECORDS,
    waitMs: 500,
    sessionTimeoutMs: 6000,
  };
  let cursor: string | undefined;
  let spellCount = 0;
  /** By partition, for as long as the member is known to have owned it without a break. */
  let spells = new Map<number, string>();

  async function step(url: string) {
    const path = `${url}/groups/${GROUP}/members/${name}`;
    const note = beginPoll(load, GROUP);
    const reply = await call(`${path}/poll`, { body: { ...settings, cursor } });
    cursor = reply.cursor;
    if (reply.gaps) load.fail(`${GROUP} was told that records are gone: ${JSON.stringify(reply.gaps)}`);
    const spellOf = (partition: number) => spells.get(partition) ?? `${name}#${spellCount}`;
    const offsets = load.partitions.flatMap((partition) => {
      const records = reply.records.filter((record) => record.partition === partition);
      note(spellOf(partition), partition, records);
      return records.slice(-1).map(({ offset }) => ({ partition, offset: offset + 1 }));
    });
    spells = new Map(reply.assignment.map(({ partition }) => [partition, spellOf(partition)]));
    spellCount++;

    if (!autoCommit && offsets.length > 0) {
      const { refused } = await call(`${path}/commit`, { body: { cursor } });
      for (const { partition, offset } of offsets)
        if (!refused.some((refusal) => refusal.partition === partition))
          noteCommit(load, GROUP, partition, offset);
    }
    if (load.random.below(POLLS_A_MEMBERSHIP) > 0) return;
    const query = `cursor=${cursor}`;
    cursor = undefined;
    spells.clear();
    await call(`${path}?${query}`, { method: 'DELETE' });
  }
  return keepCalling(load, READ_INTERVAL_MS, step, ({ code }) => {
    // A partition may have gone and come back in replies that were lost.
    spells.clear();
    // A join that was given up on can arrive late, and fence the one after it.
    if (code === 'UNKNOWN_MEMBER_ID' || code === 'FENCED_INSTANCE_ID') cursor = undefined;
  });
}

async function fetchOffsets(load: Load, url: string) {
  const note = load.history.beginOffsetFetch(GROUP);
  const { offsets } = await call(`${url}/groups/${GROUP}`).catch((error) =>
    error.code === 'GROUP_ID_NOT_FOUND' ? { offsets: [] } : Promise.reject(error),
  );
  for (const partition of load.partitions)
    note(partitionName(load, partition), offsets.find((entry) => entry.partition === partition)?.offset ?? 0);
}

/** One member commits by polling and the other by asking, while a third client reads the offsets. */
export const httpGroup: Workload = {
  name: 'HTTP group',
  run: (load) =>
    Promise.all([
      runMember(load, 'automatic', true),
      runMember(load, 'explicit', false),
      keepCalling(load, 500, (url) => fetchOffsets(load, url)),
    ]),
};
