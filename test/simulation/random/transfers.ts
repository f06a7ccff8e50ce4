import { checkTransfers, entriesFor, TransferHistory } from '../../history/transfers.ts';
import type { SimulatedCluster } from '../cluster.ts';
import { SimulatedMember } from '../member.ts';
import { createPartitions, type SimulatedPartition } from '../partition.ts';
import { transact } from '../transactions.ts';
import { expected, type Load } from './load.ts';

const ACCOUNTS = ['ada', 'bob', 'cy'];
const MEMBER = {
  group: 'tellers',
  topics: ['transfers'],
  autoCommit: false,
  sessionTimeoutMs: 1500,
  waitMs: 200,
  maxRecords: 3,
};
const REJOIN = ['UNKNOWN_MEMBER_ID', 'FENCED_INSTANCE_ID', 'STALE_CURSOR'];

/** Workers turn each transfer into a debit in one partition and a credit in another, exactly once. */
export async function createTransfers(cluster: SimulatedCluster, replicationFactor: number, config: object) {
  const { random, time } = cluster;
  const create = (name: string) =>
    createPartitions(cluster, { name, partitions: 2, replicationFactor, config });
  const [inputs, ledger] = [await create('transfers'), await create('ledger')];
  const history = new TransferHistory();
  const parse = ({ values }) => values.map((value) => JSON.parse(value));
  const readAll = async (partitions: SimulatedPartition[]) =>
    (await time.settle(Promise.all(partitions.map((partition) => partition.fetch('earliest'))))).flatMap(
      parse,
    );

  /** Resolves to whether it found work. After an unknown outcome it asks again once, by key or by cursor, or rejoins. */
  async function work(member: SimulatedMember, via: number, attempt: string) {
    const rejoin = (error) => {
      if (!REJOIN.includes(error.code)) expected(error);
      member.cursor = undefined;
    };
    const polled = await member.send({ via }).catch(rejoin);
    if (!polled || polled.values.length === 0) return false;
    const writes = parse(polled).flatMap((transfer) =>
      entriesFor(transfer, attempt).map((entry, side) => [ledger[side], JSON.stringify(entry)] as const),
    );
    const options = {
      commit: { ...member.ref, cursor: member.cursor },
      key: random.below(2) ? attempt : undefined,
    };
    const send = (via: number) =>
      transact(cluster, writes, { ...options, via }).then(
        () => undefined,
        (error) => error,
      );
    let error = await send(via);
    if (error?.outcome === 'aborted') history.outcomes.set(attempt, 'aborted');
    else if (error && random.below(2)) error = await send(random.pick(cluster.brokerIds));
    if (!error || error.code === 'CURSOR_ALREADY_USED') history.outcomes.set(attempt, 'committed');
    else rejoin(error);
    return true;
  }

  function start(load: Load) {
    load.repeat(300, (via, count) => {
      const transfer = {
        id: `t${count}`,
        from: random.pick(ACCOUNTS),
        to: random.pick(ACCOUNTS),
        amount: 1 + random.below(99),
      };
      return random.pick(inputs).send(JSON.stringify(transfer), { via }).catch(expected);
    });
    // Two share a name, so each keeps making a zombie of the other.
    for (const [index, name] of ['gil', 'hal', 'hal'].entries()) {
      const member = new SimulatedMember(cluster, name, MEMBER);
      load.repeat(600, (via, count) => work(member, via, `${name}${index}:${count}`));
    }
    const offsets = [0, 0];
    load.repeat(500, async (via, count) => {
      const page = await ledger[count % 2].fetch(offsets[count % 2], { via }).catch(expected);
      if (!page) return;
      history.seen.push(...parse(page));
      offsets[count % 2] = Math.max(page.offset, page.lastStableOffset);
    });
  }

  const isStable = () =>
    ledger.every((partition) => {
      const leadership = partition.replicaOn(partition.state.leader)?.leadership;
      return leadership && leadership.lastStableOffset === leadership.log.endOffset;
    });

  /** One last worker handles what is left. */
  async function check() {
    await time.runFor(2 * MEMBER.sessionTimeoutMs);
    const transfers = await readAll(inputs);
    const last = new SimulatedMember(cluster, 'last', { ...MEMBER, maxRecords: 500 });
    for (let count = 0; count < 3; count++)
      await time.settle(work(last, cluster.someBroker(), `last:${count}`));
    await time.runUntil(isStable);
    return checkTransfers(history, transfers, await readAll(ledger)).map(
      ({ kind, detail }) => `${kind}: ${detail}`,
    );
  }
  return { partitions: [...inputs, ...ledger], start, check };
}
