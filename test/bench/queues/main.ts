import type { DiskName } from '../disk/model.ts';
import type { Options } from '../options.ts';
import { figure, hundredths, median, percentile, type Row, ratioRow, spread } from '../report.ts';
import { type Adding, Contest, IN_BULK, type Working } from './contest.ts';

const TARGET = { atLeast: 2 };
const SINGLY: Adding = { callsAtOnce: 100, jobsPerCall: 1 };
const BUSY: Working = { concurrency: 100 };
const LARGE = { extraBytes: 10_000 };

/** Compares the first entry's rates with those of the fastest other. */
function rateRow(measure: string, [ours, ...others]: number[][], target?: typeof TARGET): Row {
  const [fastest] = others.toSorted((a, b) => median(b) - median(a));
  if (!fastest) return { measure, result: `${spread(ours)} jobs/s` };
  return ratioRow(measure, [ours, fastest], 'jobs/s', target);
}

/** BullMQ runs twice, and the faster of keeping and removing its completed jobs counts. */
function workRates(contest: Contest, working: Working) {
  const [, bullmq] = contest.entries;
  const removing = bullmq
    ? [{ ...bullmq, title: 'BullMQ with removeOnComplete', removeOnComplete: true }]
    : [];
  return contest.workRates([...contest.entries, ...removing], working);
}

/** Three synced replicas against BullMQ on one Redis that syncs every write. */
export async function queues(disk: DiskName, options: Options): Promise<Row[]> {
  await using contest = await Contest.start(disk, options);
  const row = (work: string, rates: number[][]) =>
    rateRow(`${work}${disk === 'own' ? '' : `, ${disk}`}: Highwater to BullMQ`, rates, TARGET);
  return [
    row('Jobs added singly, 100 in flight', await contest.addRates(SINGLY)),
    row('Jobs added in bulk, 2,000 in flight', await contest.addRates(IN_BULK)),
    row('Jobs worked at a concurrency of 100', await workRates(contest, BUSY)),
  ];
}

async function latencyRows(contest: Contest): Promise<Row[]> {
  const timesMs = await contest.latenciesMs();
  return Object.entries({ median: 0.5, p99: 0.99 }).map(([name, share]) => {
    const figures = timesMs.map((rounds) => rounds.map((times) => percentile(times, share)));
    const measure = `From add to handler, ${name}`;
    if (figures.length === 1) return { measure, result: `${spread(figures[0], hundredths)} ms` };
    return ratioRow(`${measure}: Highwater to BullMQ`, figures, 'ms', undefined, figure);
  });
}

async function ownVariantRows(contest: Contest): Promise<Row[]> {
  const [highwater] = contest.entries;
  const [usual, ordered, direct] = await contest.workRates(
    [
      highwater,
      { ...highwater, title: 'Highwater with orderByKey', orderByKey: true },
      { ...highwater, title: 'Highwater through the leader', throughLeader: true },
    ],
    BUSY,
  );
  return [
    rateRow('Jobs worked with orderByKey over 10,000 keys, to those without', [ordered, usual]),
    rateRow('Jobs worked through the leader, to those through another broker', [direct, usual]),
  ];
}

/** The same contest for other kinds of work, which have no targets. */
export async function queueVariants(options: Options): Promise<Row[]> {
  await using contest = await Contest.start('own', options);
  const row = (work: string, rates: number[][]) => rateRow(`${work}: Highwater to BullMQ`, rates);
  return [
    row('Jobs added one at a time', await contest.addRates({ ...SINGLY, callsAtOnce: 1 })),
    row('Jobs worked at a concurrency of 1', await workRates(contest, { concurrency: 1 })),
    row('Jobs of 10 KB added, 100 in flight', await contest.addRates({ ...SINGLY, ...LARGE })),
    row('Jobs of 10 KB worked at a concurrency of 100', await workRates(contest, { ...BUSY, ...LARGE })),
    ...(await ownVariantRows(contest)),
    ...(await latencyRows(contest)),
  ];
}
