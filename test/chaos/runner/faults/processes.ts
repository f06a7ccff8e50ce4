import type { Service } from '../cluster/service.ts';
import { type Fault, namesOf, pickService, SILENCE, type Strike, shuffled } from './fault.ts';

const killAll = (services: readonly Service[]) =>
  Promise.all(services.map((service) => service.stop('SIGKILL')));

function killForAWhile(strike: Strike, victims: readonly Service[], description: string) {
  return strike.holding(namesOf(victims), async () => {
    strike.begin(description, namesOf(victims));
    await killAll(victims);
    await strike.wait();
    for (const victim of victims) victim.start();
  });
}

const killOne = (kind: string): Fault => ({
  name: `kill-${kind}`,
  seconds: [1.5, 5],
  pauseTargetMs: 1000,
  run(strike) {
    const victim = pickService(strike, kind);
    return killForAWhile(strike, [victim], `killed ${victim.name}`);
  },
});

export const PROCESS_FAULTS: Fault[] = [
  ...['broker', 'controller', 'coordinator'].map(killOne),
  {
    name: 'kill-all',
    seconds: [0.5, 2],
    run: (strike) => killForAWhile(strike, strike.cluster.services, 'killed every service'),
  },
  {
    name: 'stale-return',
    seconds: [6, 10],
    run(strike) {
      const { brokers } = strike.cluster;
      const [stale, ...others] = shuffled(brokers, strike.random);
      return strike.holding(namesOf(brokers), async () => {
        strike.begin(`killed ${stale.name}, then the other brokers, and started it first`, namesOf(brokers));
        await killAll([stale]);
        await strike.wait(1 / 3);
        await killAll(others);
        stale.start();
        await strike.wait(2 / 3);
        for (const broker of others) broker.start();
      });
    },
  },
  {
    name: 'freeze',
    ...SILENCE,
    run(strike) {
      const victim = pickService(strike);
      return strike.holding([victim.name], async () => {
        strike.begin(`froze ${victim.name}`, [victim.name]);
        const thaw = victim.freeze();
        await strike.wait();
        thaw();
      });
    },
  },
  {
    name: 'rolling-restart',
    seconds: [0, 0],
    pauseTargetMs: 100,
    async run(strike) {
      for (const service of shuffled(strike.cluster.services, strike.random)) {
        if (strike.signal.aborted) return;
        await strike.holding([service.name], async () => {
          strike.begin(`restarted ${service.name}`, [service.name]);
          await service.stop('SIGTERM');
          await strike.wait();
          service.start();
        });
        await strike.recover();
      }
    },
  },
];
