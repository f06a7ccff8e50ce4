export type RebalanceProtocol = 'eager' | 'cooperative';

export interface MemberOptions {
  topic: string;
  group: string;
  protocol?: RebalanceProtocol;
  instanceId?: string;
}

/** What the scenario asks of a client. Keys and values hold no spaces. */
export interface Driver {
  /** Absent if the client has no admin API. */
  createTopic?(topic: string, partitions: number): Promise<void>;
  /** Idempotent. It gives each record the header `origin`, with the codec as its value. */
  producer(topic: string, codec: string): Producer;
  join(options: MemberOptions): GroupMember;
  /** What the client wrote to standard error since the last call. */
  takeLog(): string;
  stop(): Promise<void>;
}

export interface Producer {
  send(key: string, value: string): void;
  /** Rejects unless every record was acknowledged. */
  close(): Promise<void>;
}

/** What a consumer has reported. */
export class GroupMember {
  readonly records: { partition: number; offset: number; key: string; value: string; headers: string }[] = [];
  /** Every partition ever taken from it. */
  readonly revoked: number[] = [];
  /** Commits what it has read, and rejects if the consumer ever failed. */
  close: () => Promise<void>;
  readonly #owned = new Set<number>();

  get partitions() {
    return [...this.#owned].sort();
  }

  get values() {
    return this.records.map(({ value }) => value);
  }

  report([event, ...words]: string[]) {
    if (event === 'record') {
      const [partition, offset, key, value, headers] = words;
      this.records.push({ partition: Number(partition), offset: Number(offset), key, value, headers });
      return;
    }
    for (const partition of words.map(Number)) {
      if (event === 'assigned') this.#owned.add(partition);
      else if (this.#owned.delete(partition)) this.revoked.push(partition);
    }
  }
}
