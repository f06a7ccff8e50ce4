import type { Broker } from '@highwater/broker';
import { HighwaterError } from '@highwater/protocol';
import { nameOf } from '../cluster.ts';
import { STORE } from '../world/network.ts';
import { shuffled } from '../world/random.ts';
import { type Fault, launch, type Stage, splitStore, takeDown } from './faults.ts';

const THROTTLES = [undefined, undefined, 20_000, 3000];

/** An operator's request, through any broker. Faults, and the requests before it, may have it refused. */
function request<T>(
  { cluster, requests }: Stage,
  ask: (moves: Broker['moves']) => Promise<T>,
  via = cluster.random.pick(cluster.brokerIds),
) {
  const answer = cluster
    .ask(via, ({ moves }) => ask(moves))
    .catch((error) => {
      if (!(error instanceof HighwaterError)) cluster.time.abort(error);
      return undefined;
    })
    .finally(() => requests.delete(answer));
  requests.add(answer);
  return answer;
}

/** A cluster with no broker to spare gets one, so only runs that move partitions pay for it. */
function grow({ cluster, shape }: Stage) {
  if (cluster.brokerIds.length > shape.replicas) return;
  launch(cluster, cluster.brokerIds.push(cluster.brokerIds.length + 1));
}

const someThrottle = ({ cluster }: Stage) => ({ throttleBytesPerSecond: cluster.random.pick(THROTTLES) });

/** Never fewer than the minimum, which would lower it, and let one lost disk lose records. */
function someCount({ cluster, shape, hasSlips }: Stage) {
  // Only copies on both a broker's own directory and its stand-in could never be served at once.
  const least = Math.max(shape.minimum, hasSlips ? 2 : 1);
  return least + cluster.random.below(cluster.brokerIds.length - least + 1);
}

function reassign(stage: Stage) {
  const { random, brokerIds } = stage.cluster;
  const partitions = stage.movable
    .filter(() => random.below(4))
    .map(({ topic, partition }) => {
      const length = random.below(2) ? stage.shape.replicas : someCount(stage);
      return {
        topic,
        partition,
        replicas: shuffled(brokerIds, random).slice(0, length),
      };
    });
  const { throttleBytesPerSecond: throttle } = someThrottle(stage);
  void request(stage, (moves) => moves.alter({ kind: 'reassign', partitions, isPartial: true, throttle }));
}

/** Always the same broker, and only where the coordinator's partition keeps its minimum. */
function drain(stage: Stage) {
  const { cluster, shape, drainee } = stage;
  const registered = cluster.broker(cluster.someBroker())?.metadata.image.brokers.size ?? 0;
  if (shape.minimum === 1 || registered > 3)
    void request(stage, (moves) => moves.drain(drainee, someThrottle(stage)));
}

export const MOVE_FAULTS: Record<string, Fault> = {
  reassignment(stage) {
    grow(stage);
    reassign(stage);
    return () => reassign(stage);
  },
  'cancelled reassignment'(stage) {
    const { time, random } = stage.cluster;
    grow(stage);
    reassign(stage);
    // Most of a move's steps are in its first moments.
    const cancel = () => void request(stage, (moves) => moves.cancel());
    time.after(random.fraction() * 150, cancel);
    return cancel;
  },
  /** Each side has a store and a controller, and one side tries to move every partition onto its own brokers. */
  'move across a split'(stage) {
    const { cluster, shape, movable } = stage;
    const { random, time } = cluster;
    grow(stage);
    const near = shuffled(cluster.brokerIds, random).slice(0, Math.max(2, shape.minimum));
    const far = [
      ...cluster.brokerIds.filter((id) => !near.includes(id)).map(nameOf),
      random.pick(cluster.controllerNames),
    ];
    const partitions = movable.map(({ topic, partition }) => ({ topic, partition, replicas: near }));
    const ends: ((() => void) | undefined)[] = [];
    void request(stage, (moves) => moves.alter({ kind: 'reassign', partitions, isPartial: true }), near[0]);
    const timer = time.after(random.below(2) * random.fraction() * 40, () => {
      const isAcross = ({ from, to }) =>
        ![from, to].includes(STORE) && far.includes(from) !== far.includes(to);
      ends.push(splitStore(cluster, far), cluster.network.impose('drop', isAcross));
    });
    return () => {
      timer.cancel();
      for (const end of ends) end?.();
    };
  },
  'new replica count'(stage) {
    const { topic } = stage.cluster.random.pick(stage.movable);
    grow(stage);
    void request(stage, (moves) => moves.setReplicationFactor(topic, someCount(stage), someThrottle(stage)));
    return () => void request(stage, (moves) => moves.balance(someThrottle(stage)));
  },
  drain(stage) {
    grow(stage);
    drain(stage);
    return () => void request(stage, (moves) => moves.undoDrain(stage.drainee));
  },
  removal(stage) {
    const { cluster, drainee } = stage;
    let isOver = false;
    let restart = () => {};
    async function removeOnceEmpty() {
      const described = await request(stage, (moves) => moves.describeDrain(drainee));
      if (isOver) return;
      if (described?.draining && described.replicaCount === 0) {
        restart = takeDown(cluster, [drainee], (id) => cluster.kill(id));
        cluster.time.after(50, () => void request(stage, (moves) => moves.removeBroker(drainee)));
        return;
      }
      if (described?.draining === false) drain(stage);
      cluster.time.after(200, removeOnceEmpty);
    }
    grow(stage);
    void removeOnceEmpty();
    return () => {
      isOver = true;
      restart();
    };
  },
};
