import { partitionForKey } from '@highwater/client/internal';
import { checkDefinition } from '../core/aggregation.ts';
import type { Aggregation } from '../core/plan.ts';
import type { LocalState } from './local-state.ts';
import type { RunnerContext } from './task-runner.ts';

/** Reads what an aggregation has committed for a key, whichever instance has the key's task. */
export async function queryTotal(
  aggregation: Aggregation,
  key: string,
  { topics, stats, signal }: RunnerContext,
  state: LocalState,
): Promise<unknown> {
  const { changelog, isRepartitioned, isWindowed } = aggregation;
  const count = topics.partitionCountOf(changelog);
  const usual = partitionForKey(Buffer.from(key), count);
  const onPage = (recordCount: number): boolean => {
    stats.restored += recordCount;
    return !signal.aborted;
  };
  // With no repartition, a total is wherever its producer's partitioner put the key.
  for (let step = 0; step < (isRepartitioned ? 1 : count); step++) {
    const found = await state.query(
      { topic: changelog, partition: (usual + step) % count },
      onPage,
      (store) => {
        checkDefinition(aggregation, store);
        return aggregation.read(store, key);
      },
    );
    if (found !== undefined) return found;
  }
  return isWindowed ? [] : undefined;
}
