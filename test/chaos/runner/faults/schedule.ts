import { seededRandom } from '../../../simulation/world/random.ts';
import { type Fault, shuffled } from './fault.ts';

export interface ChosenFault {
  fault: Fault;
  /** Unset, it comes from the seed. */
  lengthMs?: number;
}

export interface PlannedFault {
  fault: Fault;
  seed: number;
  /** From the start of its round. */
  delayMs: number;
  lengthMs: number;
}

const MAX_OVERLAPPING = 4;
const MAX_DELAY_MS = 5000;

/**
 * An endless series of rounds: one fault alone, then several that overlap, and so on. Each round
 * begins in full health, so that one destroying fault a round is within what the cluster promises.
 */
export function* planRounds(seed: number, chosen: ChosenFault[], minimum: number): Generator<PlannedFault[]> {
  const random = seededRandom(seed);
  /** Every fault has a turn before any has another. */
  function* deal(faults: ChosenFault[]) {
    for (;;) yield* shuffled(faults, random);
  }
  function plan({ fault, lengthMs }: ChosenFault, delayMs: number): PlannedFault {
    const [least, most] = fault.seconds;
    const drawnMs = 1000 * (least + random.fraction() * (most - least));
    return { fault, delayMs, lengthMs: lengthMs ?? drawnMs, seed: random.integer() };
  }

  // With a minimum of one, any other fault could leave the destroyed copy as the only one in sync.
  const mixable = chosen.filter(({ fault }) => !fault.destroys || minimum > 1);
  const [singles, mixed] = [deal(chosen), deal(mixable)];
  for (;;) {
    yield [plan(singles.next().value, 0)];
    if (mixable.length < 2) continue;
    const count = Math.min(mixable.length, 2 + random.below(MAX_OVERLAPPING - 1));
    const drawn: ChosenFault[] = Array.from({ length: count }, () => mixed.next().value);
    const firstDestroyer = drawn.findIndex(({ fault }) => fault.destroys);
    yield drawn
      .filter(({ fault }, index) => !fault.destroys || index === firstDestroyer)
      .map((one, index) => plan(one, index && random.below(MAX_DELAY_MS)));
  }
}
