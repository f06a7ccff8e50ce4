import { REDIS } from '../cluster/cluster.ts';
import type { Cut } from '../cluster/network.ts';
import { type Fault, namesOf, pickService, SILENCE, type Strike, shuffled } from './fault.ts';

interface Sides {
  near: string[];
  far: string[];
  /** In words. */
  farName: string;
}

function fromAllElse({ cluster }: Strike, near: string[]): Sides {
  const far = [...namesOf(cluster.services), REDIS].filter((name) => !near.includes(name));
  return { near, far, farName: 'the rest' };
}

/** Some nodes lose every link to the rest. */
function pickSplit(strike: Strike): Sides {
  const { cluster, random, view } = strike;
  const minority = namesOf(shuffled(cluster.brokers, random).slice(0, (cluster.brokers.length - 1) / 2));
  const one = [pickService(strike).name];
  return fromAllElse(
    strike,
    random.pick([one, one, minority, [...minority, ...namesOf(view.active)], [REDIS]]),
  );
}

/** A service loses only some of its links. */
function pickLinks(strike: Strike): Sides {
  const { cluster, random } = strike;
  const { name } = pickService(strike);
  const others = (kind: string) =>
    namesOf(cluster.services.filter((service) => service.kind === kind && service.name !== name));
  const far = random.pick([[REDIS], others('broker'), [random.pick(others('broker'))], others('controller')]);
  return { near: [name], far, farName: far.join(', ') };
}

const cutsOf = (sources: string[], targets: string[], drops: Cut['drops']) =>
  sources.flatMap((from) => targets.map((to) => ({ from, to, drops })));

async function cutForAWhile(strike: Strike, cuts: Cut[], description: string, victims: string[]) {
  strike.begin(description, victims);
  const mend = strike.cluster.network.cut(cuts);
  await strike.wait();
  mend();
}

function cutBothWays(strike: Strike, { near, far, farName }: Sides) {
  const cuts = [...cutsOf(near, far, 'packets'), ...cutsOf(far, near, 'packets')];
  // With links gone between two brokers, the cluster may give up either.
  const victims = far.length === 1 ? [...near, ...far] : near;
  return cutForAWhile(strike, cuts, `cut ${near.join(', ')} off from ${farName}`, victims);
}

export const NETWORK_FAULTS: Fault[] = [
  { name: 'partition', ...SILENCE, run: (strike) => cutBothWays(strike, pickSplit(strike)) },
  { name: 'partial-partition', ...SILENCE, run: (strike) => cutBothWays(strike, pickLinks(strike)) },
  {
    name: 'one-way-partition',
    ...SILENCE,
    run(strike) {
      const { name } = pickService(strike);
      const { near, far } = fromAllElse(strike, [name]);
      const drops = strike.random.pick(['packets', 'connections'] as const);
      const way = strike.random.pick(['from', 'to']);
      const cuts = way === 'from' ? cutsOf(near, far, drops) : cutsOf(far, near, drops);
      return cutForAWhile(strike, cuts, `dropped ${drops} ${way} ${name}`, near);
    },
  },
];
