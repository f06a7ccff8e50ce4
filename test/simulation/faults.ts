import { nameOf, type SimulatedCluster } from './cluster.ts';
import { STORE } from './world/network.ts';

/** Starts a fault, and returns what ends it. */
type Fault = (cluster: SimulatedCluster) => () => void;

const someBroker = (cluster: SimulatedCluster) => cluster.random.pick(cluster.brokerIds);
const someService = (cluster: SimulatedCluster) =>
  cluster.random.pick([...cluster.brokerIds, ...cluster.controllerNames]);

function takeDown(cluster: SimulatedCluster, ids: (number | string)[], how: (id: never) => void) {
  const running = ids.filter((id) => !cluster.process(id).dead);
  for (const id of running) how(id as never);
  return () => {
    for (const id of running) cluster.launch(id).catch((error) => cluster.time.abort(error));
  };
}

export const FAULTS: Record<string, Fault> = {
  kill: (cluster) => takeDown(cluster, [someService(cluster)], (id) => cluster.kill(id)),
  'power cut': (cluster) => takeDown(cluster, [someBroker(cluster)], (id) => cluster.cutPower(id)),
  'power cut everywhere': (cluster) => takeDown(cluster, cluster.brokerIds, (id) => cluster.cutPower(id)),
  freeze(cluster) {
    const process = cluster.process(someService(cluster));
    process.freeze();
    return () => process.thaw();
  },
  isolation: (cluster) => cluster.isolate(someService(cluster)),
  'one-way partition'(cluster) {
    const names = [...cluster.brokerIds.map(nameOf), ...cluster.controllerNames, STORE];
    const [source, target] = [cluster.random.pick(names), cluster.random.pick(names)];
    const fate = cluster.random.pick(['drop', 'hold'] as const);
    return cluster.network.impose(fate, ({ from, to }) => from === source && to === target);
  },
  'lossy network'(cluster) {
    const fate = cluster.random.pick(['drop', 'hold', 'repeat'] as const);
    return cluster.network.impose(fate, () => cluster.random.fraction() < 0.05);
  },
  'store outage': (cluster) => cluster.isolate(STORE),
  'store rollback'(cluster) {
    const saved = cluster.store.save();
    return () => cluster.store.restore(saved);
  },
  'store flush': (cluster) => () => cluster.store.flush(),
};
