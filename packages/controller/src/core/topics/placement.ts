import { groupBy } from '@highwater/runtime';
// Chooses the brokers for a new partition. Kafka's counterpart is its rack-aware assignment (KIP-36).

export interface PlacementBroker {
  readonly id: number;
  readonly rack: string | null;
  readonly live?: boolean;
}

export interface PlacementRequest {
  readonly brokers: readonly PlacementBroker[];
  /** The place on the ring of partition 0's preferred leader. */
  readonly start: number;
  readonly partition: number;
  readonly replicationFactor: number;
  /** How many replicas must be on live brokers. The ring must have that many. */
  readonly minLive?: number;
}

/** Orders the brokers in a ring where neighbours are in different racks, as far as the racks' sizes allow. */
export function brokerRing(brokers: readonly PlacementBroker[]): PlacementBroker[] {
  const byId = brokers.toSorted((a, b) => a.id - b.id);
  const racks = groupBy(byId, ({ rack }) => rack);
  const ring: PlacementBroker[] = [];
  for (let index = 0; ring.length < brokers.length; index++) {
    for (const rack of racks.values()) ring.push(...rack.slice(index, index + 1));
  }
  return ring;
}

/** Returns one partition's replicas, with the preferred leader first. `request.brokers` must come from `brokerRing`. */
export function placeReplicas(request: PlacementRequest): number[] {
  const { start, partition, replicationFactor, minLive = 0 } = request;
  const brokers = minLive < replicationFactor ? request.brokers : brokerRing(request.brokers.filter(isLive));
  const first = (start + partition) % brokers.length;
  const following = [...brokers.slice(first + 1), ...brokers.slice(0, first)];
  // Each lap starts its followers one broker later, so that a dead broker's leaderships spread over all the others.
  const lap = Math.floor(start / brokers.length) + Math.floor(partition / brokers.length);
  const shift = lap % Math.max(1, following.length);
  const candidates = [...following.slice(shift), ...following.slice(0, shift)];

  const chosen = brokers.slice(first, first + 1);
  const replicasIn = (rack: string | null): number => chosen.filter((broker) => broker.rack === rack).length;
  while (chosen.length < replicationFactor) {
    // A broker that is down keeps its share, until the places that are left are needed for live ones.
    const mustBeLive = replicationFactor - chosen.length <= minLive - chosen.filter(isLive).length;
    const crowding = candidates.map((broker) =>
      mustBeLive && !broker.live ? Number.POSITIVE_INFINITY : replicasIn(broker.rack),
    );
    chosen.push(...candidates.splice(crowding.indexOf(Math.min(...crowding)), 1));
  }
  return chosen.map((broker) => broker.id);
}

function isLive({ live }: PlacementBroker): boolean {
  return live === true;
}
