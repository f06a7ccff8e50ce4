import { checkTransfers, TransferHistory } from '../../../history/transfers.ts';
import type { Bank } from '../../../interop/apps/teller.ts';
import { seededRandom } from '../../../simulation/world/random.ts';
import { api, isFullyReplicated } from '../../../support/api.ts';
import type { ChaosCluster } from '../cluster/cluster.ts';
import { readFinalStates } from '../cluster/inspect.ts';
import { call } from '../load/http.ts';
import { keepCalling } from '../load/http-readers.ts';
import { PLAIN_TIMEOUT_MS } from '../load/http-writers.ts';
import type { Client } from '../load/workload.ts';
import type { Tellers } from './tellers.ts';

/** Of each topic. The ledger has debits in one and credits in the other, so each transaction spans both. */
export const BANK_PARTITIONS = [0, 1];
const ACCOUNTS = ['ada', 'bob', 'cy', 'di'];
const INTERVAL_MS = 400;

export const topicsOf = ({ prefix }: Tellers) => ({
  input: `${prefix}-transfers`,
  ledger: `${prefix}-ledger`,
});

/** Nothing is sent twice, and the topic itself says in the end what was stored. */
function orderTransfers(client: Client, { input }: Bank) {
  const { random } = client;
  let count = 0;
  return keepCalling(client, INTERVAL_MS, async (url) => {
    const records = BANK_PARTITIONS.map((partition) => {
      const [from, to] = [random.pick(ACCOUNTS), random.pick(ACCOUNTS)];
      return { partition, value: { id: `t${count++}`, from, to, amount: 1 + random.below(99) } };
    });
    await call(`${url}/topics/${input}/records`, { body: { records }, timeoutMs: PLAIN_TIMEOUT_MS });
  });
}

/** Reads `read_committed` as the ledger grows, and keeps its position in `offsets`. */
function audit(client: Client, { ledger, history }: Bank, offsets: number[]) {
  return keepCalling(client, INTERVAL_MS, async (url) => {
    const partition = client.random.pick(BANK_PARTITIONS);
    const query = `offset=${offsets[partition]}&waitMs=0`;
    const page = await call(`${url}/topics/${ledger}/partitions/${partition}/records?${query}`);
    history.seen.push(...page.records.map(({ value }) => value));
    offsets[partition] = page.nextOffset;
    client.meter.tallyOf(client.name).records += page.records.length;
  });
}

export type RunningBank = ReturnType<typeof openBank>;

/** Starts a transfer workload, on topics of its own. */
export function openBank(
  tellers: Tellers,
  cluster: ChaosCluster,
  seed: number,
  { meter, fail }: Pick<Client, 'meter' | 'fail'>,
) {
  const { name, prefix } = tellers;
  const bank = { ...topicsOf(tellers), group: `${prefix}-tellers`, history: new TransferHistory() };
  const [{ url }] = cluster.brokers;
  const audited = BANK_PARTITIONS.map(() => 0);

  /** Gives the function that stops it. */
  function start(role: string, run: (client: Client) => Promise<unknown>) {
    const stopping = new AbortController();
    const random = seededRandom(`${seed} ${name} ${role}`);
    const running = run({
      name,
      brokers: cluster.brokers,
      random,
      meter,
      fail,
      signal: stopping.signal,
    }).catch((error) => fail(`The ${name} failed: ${error.stack}`));
    return () => {
      stopping.abort();
      return running;
    };
  }
  const stopOrders = start('orders', (client) => orderTransfers(client, bank));
  const stopTellers = start('tellers', (client) => tellers.run(client, bank));
  const stopAudit = start('audit', (client) => audit(client, bank, audited));

  return {
    stopOrders,
    stop: () => Promise.all([stopOrders(), stopTellers(), stopAudit()]),

    /** Throws unless every transfer is handled, and every entry is read and on every replica. */
    async checkSettled() {
      for (const topic of [bank.input, bank.ledger])
        if (!(await isFullyReplicated(url, topic))) throw new Error(`A replica of ${topic} is behind.`);
      const { offsets } = await api(url, `/groups/${bank.group}`);
      const handled = BANK_PARTITIONS.map(
        (n) => offsets.find(({ partition }) => partition === n)?.offset ?? 0,
      );
      for (const [topic, reached] of [
        [bank.input, handled],
        [bank.ledger, audited],
      ] as const) {
        for (const { partition, highWatermark } of (await api(url, `/topics/${topic}`)).partitions)
          if (reached[partition] < highWatermark)
            throw new Error(
              `The ${name} got to ${reached[partition]} of ${highWatermark} in ${topic}-${partition}.`,
            );
      }
    },

    async check() {
      const violations = [];
      async function valuesOf(topic: string) {
        const finals = await readFinalStates(cluster, topic);
        for (const [partition, { replicas }] of finals)
          if (new Set(replicas.values()).size > 1)
            violations.push({ kind: 'replicas differ', detail: partition });
        return [...finals.values()].flatMap(({ records }) => records.map(({ value }) => value as never));
      }
      const [transfers, entries] = [await valuesOf(bank.input), await valuesOf(bank.ledger)];
      if (entries.length === 0) fail(`The ${name} committed nothing.`);
      for (const { kind, detail } of checkTransfers(bank.history, transfers, entries))
        violations.push({ kind: `${name}: ${kind}`, detail });
      return violations;
    },
  };
}
