import { type Change, type ClusterImage, type PartitionState, parseStampedKey } from '@highwater/metadata';
import { counter, type Metric } from '@highwater/service';

/**
 * Counts elections and ISR changes for the metrics. A controller counts only its own transactions, so a sum over all
 * controllers has each change once.
 */
export class ChangeCounts {
  #elections = 0;
  #uncleanElections = 0;
  #isrShrinks = 0;
  #isrExpands = 0;

  /**
   * Call this before the commit, while `image` still has the old states. Call the result once the commit has
   * succeeded.
   */
  prepare(image: ClusterImage, changes: readonly Change[]): () => void {
    const pairs: [before: PartitionState, after: string][] = [];
    for (const [key, value] of new Map(changes)) {
      const before = parseStampedKey(key)?.kind === 'partition' && image.records.get(key);
      if (before && value !== null) pairs.push([before as PartitionState, value]);
    }
    return () => {
      for (const [before, after] of pairs) this.#count(before, JSON.parse(after));
    };
  }

  collect(): Metric[] {
    return [
      counter('highwater_elections_total', "Changes of a partition's leader.", this.#elections),
      counter(
        'highwater_unclean_elections_total',
        'Elections of a leader that was not sure to hold every committed record.',
        this.#uncleanElections,
      ),
      counter('highwater_isr_shrinks_total', "Replicas that left a partition's ISR.", this.#isrShrinks),
      counter('highwater_isr_expands_total', "Replicas that joined a partition's ISR.", this.#isrExpands),
    ];
  }

  #count(before: PartitionState, after: PartitionState): void {
    if (before.topic_id !== after.topic_id) return;
    if (after.leader !== null && after.leader_incarnation !== before.leader_incarnation) this.#elections++;
    if ((after.unclean_epoch ?? -1) > before.leader_epoch) this.#uncleanElections++;
    // A replica that a move has taken away did not fall behind.
    this.#isrShrinks += before.isr.filter(
      (id) => !after.isr.includes(id) && after.replicas.includes(id),
    ).length;
    this.#isrExpands += after.isr.filter((id) => !before.isr.includes(id)).length;
  }
}
