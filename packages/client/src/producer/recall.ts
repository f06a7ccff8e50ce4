import { DeliveryError } from '../errors.ts';
import type { Delivery, Outcome } from './delivery.ts';
import type { PartitionAccumulator } from './partition-accumulator.ts';
import type { WaitingRecord } from './placement.ts';

const NOT_SENT_AGAIN = {
  code: 'UNKNOWN_TOPIC_ID',
  message: 'The name of the topic now stands for another topic, and the earlier one may have the record.',
} as const;

/**
 * Takes the unacknowledged records out of the accumulators of a topic that was recreated, in the order in which they
 * were sent, so that they can be placed in the new topic. Their outcomes there go to their original promises. No batch
 * may be in flight.
 */
export function recall(
  accumulators: Iterable<PartitionAccumulator>,
  isTopicDeleted: boolean,
): WaitingRecord[] {
  const recalled: WaitingRecord[] = [];
  for (const accumulator of accumulators) {
    const outcomes = new OrderedOutcomes();
    for (const batch of accumulator.drain()) {
      for (const record of batch.records()) {
        const settle = outcomes.expect(batch.delivery);
        if (batch.maybeStored && !isTopicDeleted) settle(new DeliveryError(NOT_SENT_AGAIN, true));
        else recalled.push({ record, resolve: settle, reject: settle });
      }
    }
  }
  return recalled.sort((a, b) => a.record.sendNumber - b.record.sendNumber);
}

/**
 * Puts outcomes back in order. A delivery takes them in its records' order, but they now come from several partitions.
 */
class OrderedOutcomes {
  readonly #entries: { readonly delivery: Delivery; outcome?: Outcome }[] = [];
  #reportedCount = 0;

  expect(delivery: Delivery): (outcome: Outcome) => void {
    const entry: { delivery: Delivery; outcome?: Outcome } = { delivery };
    this.#entries.push(entry);
    return (outcome) => {
      entry.outcome = outcome;
      for (let next = this.#next; next?.outcome !== undefined; next = this.#next) {
        next.delivery.report(1, next.outcome);
        this.#reportedCount++;
      }
    };
  }

  get #next(): { readonly delivery: Delivery; outcome?: Outcome } | undefined {
    return this.#entries[this.#reportedCount];
  }
}
