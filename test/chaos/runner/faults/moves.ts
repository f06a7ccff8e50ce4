import { until } from '../../../support/time.ts';
import { call } from '../load/http.ts';
import { type Fault, type Strike, shuffled } from './fault.ts';

const MOVE_MS = 120_000;

/** Other faults may keep any broker, or the controller, from answering for a while. */
function ask({ cluster, random }: Strike, path: string, options?: Parameters<typeof call>[1]) {
  return until(() => call(`${random.pick(cluster.brokers).url}/v1${path}`, options), MOVE_MS);
}

export const MOVE_FAULTS: Fault[] = [
  {
    name: 'move',
    seconds: [2, 6],
    // It deletes a copy of each partition, and with it any damage that another fault is waiting to see repaired.
    destroys: true,
    async run(strike) {
      const { cluster, view, random } = strike;
      const ids = cluster.brokers.map(({ id }) => id);
      const movable = view.partitions.filter(({ topic }) => !topic.startsWith('__'));
      const moveTo = (replicasOf: (replicas: number[]) => number[], throttleBytesPerSecond?: number) => {
        const partitions = movable.map(({ topic, partition, replicas }) => ({
          topic,
          partition,
          replicas: replicasOf(replicas),
        }));
        return ask(strike, '/moves', { body: { partitions, throttleBytesPerSecond } });
      };

      strike.begin('moved each partition off one of its brokers');
      await moveTo((replicas) => {
        const spare = ids.filter((id) => !replicas.includes(id));
        return shuffled([...shuffled(replicas, random).slice(1), ...spare], random);
      });
      await strike.wait();
      strike.begin('moved each partition back');
      await moveTo((replicas) => replicas, 2 ** 20);
    },
  },
];
