import type { Options } from './options.ts';

/** V8 needs about 15 s to warm up, where a JVM needs minutes. */
const NODE_WARM_UP_PER_RUN_SECOND = 1.5;
/** Runs that only read are shorter, as they leave no work for the background. */
export const READ_SHARE_OF_A_RUN = 0.5;

/** Measures each entry once a round, in an order that reverses, so that drift favours none. Gives each entry's results. */
export async function alternate<Entry, Result>(
  entries: readonly Entry[],
  rounds: number,
  measure: (entry: Entry) => Promise<Result>,
) {
  const results = entries.map(() => [] as Result[]);
  const order = [...entries.keys()];
  for (let round = 0; round < rounds; round++) {
    for (const index of round % 2 ? order.toReversed() : order)
      results[index].push(await measure(entries[index]));
  }
  return results;
}

/** The same after a run of each entry that is dropped, for work in which no JVM takes part. */
export async function alternateWarm<Entry, Result>(
  entries: readonly Entry[],
  { rounds, seconds, warmUp }: Options,
  measure: (entry: Entry, seconds: number, purpose: string) => Promise<Result>,
) {
  const warmUpSeconds = Math.min(warmUp, seconds * NODE_WARM_UP_PER_RUN_SECOND);
  if (warmUpSeconds > 0) for (const entry of entries) await measure(entry, warmUpSeconds, 'warm-up');
  return alternate(entries, rounds, (entry) => measure(entry, seconds, 'run'));
}

export interface Transfer {
  records: number;
  seconds: number;
}

/** Repeats a pass over a topic as many times as comes nearest to `seconds`, and adds the passes up. */
export async function repeatPasses(seconds: number, pass: () => Promise<Transfer>): Promise<Transfer> {
  const total = { records: 0, seconds: 0 };
  for (let passSeconds = 0; total.seconds + passSeconds / 2 < seconds; ) {
    const done = await pass();
    passSeconds = done.seconds;
    total.records += done.records;
    total.seconds += done.seconds;
  }
  return total;
}
