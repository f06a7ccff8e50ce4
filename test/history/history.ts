export interface Seen {
  offset: number;
  value: string;
}

export interface Send {
  writer: string;
  partition: string;
  value: string;
  /** Unset while the outcome is unknown. */
  outcome?: number | 'refused';
}

export interface Poll {
  /** Names one unbroken spell of reading. A seek, a new membership or a new grant of the partition starts another. */
  reader: string;
  partition: string;
  records: Seen[];
  group: string | undefined;
  /** The highest offset that the group was known to have committed before the poll was sent. */
  committedBefore: number;
}

export interface OffsetSighting {
  group: string;
  partition: string;
  offset: number;
  committedBefore: number;
}

/**
 * What clients did and saw. Values are unique, and a partition is any name, such as `orders-0`. Each
 * operation is noted when it begins, and gives a function for how it ended.
 */
export class History {
  readonly sends: Send[] = [];
  readonly polls: Poll[] = [];
  readonly sightings: OffsetSighting[] = [];
  readonly #committed = new Map<string, ReadonlyMap<string, number>>();

  /** A writer's acknowledged sends to one partition must be stored in the order of these calls. */
  beginSend(writer: string, partition: string, value: string) {
    const send: Send = { writer, partition, value };
    this.sends.push(send);
    return (outcome: number | 'refused') => {
      send.outcome = outcome;
    };
  }

  /** A group reads each of its partitions from the beginning. */
  beginPoll(group?: string) {
    const before = group === undefined ? undefined : this.#committed.get(group);
    return (reader: string, partition: string, records: Seen[]) => {
      if (records.length === 0) return;
      this.polls.push({ reader, partition, records, group, committedBefore: before?.get(partition) ?? 0 });
    };
  }

  /** For reading a group's committed offsets. */
  beginOffsetFetch(group: string) {
    const before = this.#committed.get(group);
    return (partition: string, offset: number) => {
      this.sightings.push({ group, partition, offset, committedBefore: before?.get(partition) ?? 0 });
      this.noteCommit(group, partition, offset);
    };
  }

  /** For a commit that was acknowledged. */
  noteCommit(group: string, partition: string, offset: number) {
    const known = this.#committed.get(group);
    // A copy, as the operations in progress hold the earlier one.
    if (offset > (known?.get(partition) ?? 0))
      this.#committed.set(group, new Map(known).set(partition, offset));
  }
}
