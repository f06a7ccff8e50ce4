import assert from 'node:assert/strict';
import { seededRandom, settle } from '../helpers.ts';

/** Completes disk operations one at a time, in random order. */
export class Scheduler {
  #waiting = [];

  constructor(seed) {
    this.random = seededRandom(seed);
  }

  delay = () => new Promise((resolve) => this.#waiting.push(resolve));
  below = (limit) => Math.floor(this.random() * limit);
  pick = (choices) => choices[this.below(choices.length)];

  /** Completes one disk operation, if any waits. */
  async completeOne() {
    this.#waiting.splice(this.below(this.#waiting.length), 1)[0]?.();
    for (let hop = 0; hop < 30; hop++) await undefined;
  }

  /** Resolves to whether the work ended within that many disk operations. */
  async drive(work, maxOperations = Number.POSITIVE_INFINITY) {
    let ended = false;
    const end = () => {
      ended = true;
    };
    work.then(end, end);
    for (let count = 0; count < maxOperations && !ended; count++) {
      await this.completeOne();
      if (this.#waiting.length > 0 || ended) continue;
      await settle();
      assert.ok(ended || this.#waiting.length > 0, 'the work waits for nothing');
    }
    if (ended) await work;
    return ended;
  }

  async finish(work) {
    await this.drive(work);
    return work;
  }
}
