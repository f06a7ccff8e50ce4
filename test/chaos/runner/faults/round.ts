import { seededRandom } from '../../../simulation/world/random.ts';
import { nowMs, sleep } from '../../../support/time.ts';
import type { Fault, Strike } from './fault.ts';
import type { PlannedFault } from './schedule.ts';

export interface Step {
  atMs: number;
  description: string;
  victims: readonly string[];
}

/** A fault as it happened. */
export interface Episode {
  fault: Fault;
  alone: boolean;
  steps: Step[];
  endMs?: number;
  /** When the cluster was next in full health. */
  recoveredMs?: number;
}

type Stage = Pick<Strike, 'cluster' | 'view' | 'firstBackup' | 'signal' | 'recover'>;

/** Runs the faults of a round to their ends, even if one of them throws. */
export async function runRound(
  round: PlannedFault[],
  stage: Stage,
  onStep: (episode: Episode, step: Step) => void,
) {
  const lastHolders = new Map<string, Promise<unknown>>();
  async function holding(nodes: readonly string[], action: () => Promise<unknown>) {
    const done = Promise.allSettled(nodes.map((node) => lastHolders.get(node))).then(action);
    for (const node of nodes) lastHolders.set(node, done);
    await done;
  }

  async function run({ fault, seed, delayMs, lengthMs }: PlannedFault) {
    await sleep(delayMs, stage.signal);
    if (stage.signal.aborted) return;
    const episode: Episode = { fault, alone: round.length === 1, steps: [] };
    try {
      await fault.run({
        ...stage,
        holding,
        random: seededRandom(seed),
        wait: (fraction = 1) => sleep(fraction * lengthMs, stage.signal),
        begin(description, victims = []) {
          const step = { atMs: nowMs(), description, victims };
          episode.steps.push(step);
          onStep(episode, step);
        },
      });
    } finally {
      episode.endMs = nowMs();
    }
  }
  const failed = (await Promise.allSettled(round.map(run))).find(({ status }) => status === 'rejected');
  if (failed) throw (failed as PromiseRejectedResult).reason;
}
