import type { SeededRandom } from '../../../simulation/world/random.ts';
import type { ChaosCluster } from '../cluster/cluster.ts';
import type { ClusterView } from '../cluster/inspect.ts';

/** What a fault has to work with. */
export interface Strike {
  cluster: ChaosCluster;
  /** The cluster as it last was in full health. */
  view: ClusterView;
  /** What Redis held before the first fault. */
  firstBackup: Buffer;
  random: SeededRandom;
  /** Aborts when the run is cut short. */
  signal: AbortSignal;
  /** Waits until no other fault holds any of these nodes, and holds them while `action` runs. */
  holding(nodes: readonly string[], action: () => Promise<unknown>): Promise<void>;
  /** Notes that a step begins now. Writers that use one of the victims do not count towards its pause. */
  begin(description: string, victims?: readonly string[]): void;
  /** Waits for this part of the fault's length. */
  wait(fraction?: number): Promise<void>;
  /** Waits for full health, and throws if it does not come. */
  recover(): Promise<unknown>;
}

export interface Fault {
  name: string;
  /** The shortest and longest time that it lasts. */
  seconds: [number, number];
  /** Writes should pause for less than this when it runs alone. */
  pauseTargetMs?: number;
  /** It may destroy a copy of a partition. */
  destroys?: boolean;
  /** Writes, reads and commits must all go on when it runs alone. */
  harmless?: boolean;
  /** Does the harm, and undoes what an operator would. */
  run(strike: Strike): Promise<void>;
}

/** Outlasts the target, which could otherwise be met by the fault's ending, and often the ISR's lag limit. */
export const SILENCE = { seconds: [7, 13], pauseTargetMs: 6000 } satisfies Partial<Fault>;

export const namesOf = (nodes: readonly { name: string }[]) => nodes.map(({ name }) => name);

export { shuffled } from '../../../simulation/world/random.ts';

/** Any broker, or the active controller or coordinator. */
export function pickService({ cluster, view, random }: Strike, kind?: string) {
  const chosen = kind ?? random.pick(['broker', 'broker', 'broker', 'controller', 'coordinator']);
  return random.pick([...cluster.brokers, ...view.active].filter((service) => service.kind === chosen));
}
