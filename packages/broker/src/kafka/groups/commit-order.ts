import type { CommitSequence } from '@highwater/rpc';
import type { Random } from '@highwater/runtime';

/** Numbers the commits of one Kafka connection, so that the coordinator can ignore a delayed copy of an earlier one. */
export class CommitOrder {
  readonly #connection: string;
  #count = 0;

  constructor(random: Random) {
    this.#connection = random.id();
  }

  next(): CommitSequence {
    return { connection: this.#connection, number: ++this.#count };
  }
}
