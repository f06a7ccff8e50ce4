import type { AwaitRecordsReply, AwaitRecordsRequest, PartitionRange } from '@highwater/rpc';
import { hasNewsFor } from '../../partition/requests/read-many.ts';

const MAX_CALLS = 4;

export type Positions = AwaitRecordsRequest['positions'];

interface Gathering {
  readonly positions: Map<string, Positions[number]>;
  readonly reply: Promise<{ ranges: Map<string, PartitionRange>; notLeader: Set<string> }>;
  send(): void;
}

/** Sends probes to one leader, with at most a few calls in flight. The probes that must wait are merged into the next call. */
export class SharedProbes {
  readonly #call: (positions: Positions) => Promise<AwaitRecordsReply>;
  #callCount = 0;
  #next: Gathering | undefined;

  constructor(call: (positions: Positions) => Promise<AwaitRecordsReply>) {
    this.#call = call;
  }

  async ask(positions: Positions): Promise<AwaitRecordsReply> {
    if (this.#callCount < MAX_CALLS && !this.#next) return this.#send(positions);
    this.#next ??= this.#gather();
    for (const position of positions) this.#next.positions.set(position.join(' '), position);
    const shared = await this.#next.reply;
    const own = { ranges: [] as PartitionRange[], notLeader: [] as Positions[number][0][] };
    for (const [key, offset] of positions) {
      const range = shared.ranges.get(key);
      // A leader that may have been replaced still reports its committed records, but cannot say that there are no more.
      if (shared.notLeader.has(key) && !(range && offset < range.readableOffset)) own.notLeader.push(key);
      else if (range && hasNewsFor(offset, range)) own.ranges.push(range);
    }
    return own;
  }

  #gather(): Gathering {
    const positions: Gathering['positions'] = new Map();
    let send = (): void => {};
    const reply = new Promise<AwaitRecordsReply>((resolve) => {
      send = () => resolve(this.#send([...positions.values()]));
    }).then(({ ranges, notLeader }) => ({
      ranges: new Map(ranges.map((range) => [range.key, range])),
      notLeader: new Set(notLeader),
    }));
    return { positions, reply, send };
  }

  async #send(positions: Positions): Promise<AwaitRecordsReply> {
    this.#callCount++;
    try {
      return await this.#call(positions);
    } finally {
      this.#callCount--;
      const next = this.#next;
      this.#next = undefined;
      next?.send();
    }
  }
}
