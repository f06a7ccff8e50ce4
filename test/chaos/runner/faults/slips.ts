import { cp, rename, rm } from 'node:fs/promises';
import { type Broker, REDIS } from '../cluster/cluster.ts';
import { type Fault, namesOf, type Strike, shuffled } from './fault.ts';

const stopAll = (brokers: Broker[], signal: 'SIGKILL' | 'SIGTERM' = 'SIGKILL') =>
  Promise.all(brokers.map((broker) => broker.stop(signal)));

const ownDirOf = ({ dataDir }: Broker) => `${dataDir}.own`;
const backupOf = ({ dataDir }: Broker) => `${dataDir}.backup`;

/** Each turn strikes another number of brokers, from all of them down to `least`. */
function onSomeBrokers(
  name: string,
  least: number,
  slip: (strike: Strike, victims: Broker[]) => Promise<void>,
): Fault {
  let turn = 0;
  return {
    name,
    seconds: [6, 10],
    // No copy is destroyed, but a second loss in the same round would leave too few.
    destroys: true,
    run(strike) {
      const { brokers } = strike.cluster;
      const count = brokers.length - (turn++ % (brokers.length - least + 1));
      const victims = shuffled(brokers, strike.random).slice(0, count);
      // Stand-ins that outvote the other replicas, or a Redis that forgets them, would call for an operator.
      const held = count > 1 ? [...namesOf(brokers), REDIS] : namesOf(victims);
      return strike.holding(held, () => slip(strike, victims));
    },
  };
}

/** Runs the brokers on stand-ins for a while, and then puts their own directories back, together or one by one. */
async function runOnStandIns(
  strike: Strike,
  victims: Broker[],
  what: string,
  provide: (broker: Broker) => unknown,
) {
  const names = namesOf(victims);
  strike.begin(`started ${names.join(', ')} on ${what}`, names);
  await stopAll(victims);
  for (const broker of victims) {
    await rename(broker.dataDir, ownDirOf(broker));
    await provide(broker);
    broker.start();
  }
  await strike.wait();

  strike.begin(`put the directories of ${names.join(', ')} back`, names);
  for (const group of strike.random.below(2) ? [victims] : victims.map((broker) => [broker])) {
    await stopAll(group);
    for (const broker of group) {
      await rm(broker.dataDir, { recursive: true, force: true });
      await rename(ownDirOf(broker), broker.dataDir);
      broker.start();
    }
    await strike.wait(1 / 4);
  }
}

/** Gives each broker the directory of the one `by` places on. */
async function rotateDirectories(brokers: Broker[], by: number) {
  await stopAll(brokers);
  for (const broker of brokers) await rename(broker.dataDir, ownDirOf(broker));
  for (const [index, broker] of brokers.entries())
    await rename(ownDirOf(brokers.at((index + by) % brokers.length)), broker.dataDir);
  for (const broker of brokers) broker.start();
}

export const SLIP_FAULTS: Fault[] = [
  onSomeBrokers('empty-directories', 1, (strike, victims) =>
    runOnStandIns(strike, victims, 'empty directories', () => {}),
  ),
  onSomeBrokers('old-directories', 1, async (strike, victims) => {
    const names = namesOf(victims);
    strike.begin(`stopped ${names.join(', ')} for a backup`, names);
    await stopAll(victims, 'SIGTERM');
    for (const broker of victims) {
      await cp(broker.dataDir, backupOf(broker), { recursive: true });
      broker.start();
    }
    await strike.wait();
    await runOnStandIns(strike, victims, 'their backups', (broker) =>
      rename(backupOf(broker), broker.dataDir),
    );
  }),
  onSomeBrokers('swapped-directories', 2, async (strike, victims) => {
    const names = namesOf(victims);
    strike.begin(`started ${names.join(', ')} on each other's directories`, names);
    await rotateDirectories(victims, 1);
    await strike.wait(1 / 2);
    await rotateDirectories(victims, -1);
  }),
];
