import type { CommitSequence } from '@highwater/rpc';
import type { Random } from '@highwater/runtime';

/** Numbers the commits of one Kafka connection, which has one in progress at a time. */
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
