import { resolveTopicConfig } from '@highwater/config';
import type { TopicRecord } from '@highwater/metadata';
import { messageOf, type PartitionRemoval, type Removal, type TopicChangePreview } from '@highwater/protocol';
import { PreviewRemoval, type PreviewRemovalRequest, partitionKey } from '@highwater/rpc';
import { SerialQueue } from '@highwater/runtime';
import { type LogConfig, LogDamagedError, mayRemoveMore } from '@highwater/storage';
import type { ClusterContext } from '../forwarding/context.ts';
import { logConfigOf } from '../partition/disk/log-config.ts';

/** One broker reads at most this much for one dry run, and stops reading this long after it was asked. */
const BUDGET_BYTES = 32 << 20;
const READ_TIME_MS = 5000;
/** The preview also counts what expires this soon, which exposes a retention that was given in seconds by mistake. */
const SOON_MS = 60 * 60_000;
const CALL_TIMEOUT_MS = 15_000;

const NOTHING: Removal = { records: 0, bytes: 0, maxRecords: 0, maxBytes: 0, keylessRecords: 0 };

function unknownRemoval(partition: number, reason: string): PartitionRemoval {
  return { partition, ...NOTHING, maxRecords: null, maxBytes: null, unknown: reason };
}

function totalOf(removals: readonly Removal[]): Removal {
  const sum = (field: keyof Removal): number => removals.reduce((total, one) => total + (one[field] ?? 0), 0);
  const isBounded = removals.every(({ maxRecords }) => maxRecords !== null);
  return {
    records: sum('records'),
    bytes: sum('bytes'),
    maxRecords: isBounded ? sum('maxRecords') : null,
    maxBytes: isBounded ? sum('maxBytes') : null,
    keylessRecords: sum('keylessRecords'),
  };
}

/** The dry run of a change to a topic's settings: asks each leader which records retention or compaction would then remove. */
export class RemovalPreviewer {
  readonly #context: ClusterContext;
  /** One dry run reads at a time, which bounds the memory for keys. */
  readonly #queue = new SerialQueue();

  constructor(context: ClusterContext) {
    this.#context = context;
  }

  async preview(topic: TopicRecord, overrides: TopicRecord['config']): Promise<TopicChangePreview> {
    const partitions = await this.#gather(topic, overrides);
    return { dryRun: true, name: topic.name, total: totalOf(partitions), partitions };
  }

  previewLocal({ topicId, partitions, overrides }: PreviewRemovalRequest): Promise<PartitionRemoval[]> {
    const { clock, brokerId } = this.#context;
    const config = this.#logConfig(overrides);
    const waitsForQueues = this.#waitsForQueues(overrides);
    const withinMs = this.#context.config['log.retention.check.interval.ms'];
    const deadlineMs = clock.monotonicMs() + READ_TIME_MS;
    return this.#queue.run(async () => {
      const removals: PartitionRemoval[] = [];
      let leftBytes = BUDGET_BYTES;
      for (const [index, partition] of partitions.entries()) {
        const replica = this.#context.replicas.get(partitionKey(topicId, partition));
        const log = replica?.leadership?.log;
        if (!log) {
          removals.push(unknownRemoval(partition, `Broker ${brokerId} does not lead it at the moment.`));
          continue;
        }
        const budgetBytes = clock.monotonicMs() < deadlineMs ? leftBytes / (partitions.length - index) : 0;
        const { heldOffset, unsettledOffset } = replica.queueHold;
        const nextOffset = waitsForQueues ? unsettledOffset : Number.POSITIVE_INFINITY;
        try {
          const { costBytes, ...removal } = await log.previewRemoval({
            config,
            held: { currentOffset: heldOffset(), nextOffset },
            withinMs,
            soonMs: SOON_MS,
            budgetBytes,
          });
          leftBytes -= costBytes;
          removals.push({ partition, ...removal });
        } catch (error) {
          if (error instanceof LogDamagedError) replica.fail(log, error);
          removals.push(unknownRemoval(partition, `Broker ${brokerId} cannot read it. ${messageOf(error)}`));
        }
      }
      return removals;
    });
  }

  async #gather(topic: TopicRecord, overrides: TopicRecord['config']): Promise<PartitionRemoval[]> {
    const partitions = Array.from({ length: topic.partition_count }, (_, partition) => ({
      id: { topic: topic.name, topicId: topic.id, partition },
    }));
    const endsHold = this.#waitsForQueues(topic.config) && !this.#waitsForQueues(overrides);
    if (!endsHold && !mayRemoveMore(this.#logConfig(topic.config), this.#logConfig(overrides)))
      return partitions.map(({ id }) => ({ partition: id.partition, ...NOTHING }));
    const answers = Array.from(this.#context.router.groupByLeader(partitions), ([leader, ofLeader]) =>
      this.#ask(leader, { topicId: topic.id, partitions: ofLeader.map(({ id }) => id.partition), overrides }),
    );
    return (await Promise.all(answers)).flat().sort((a, b) => a.partition - b.partition);
  }

  async #ask(leader: number | null, request: PreviewRemovalRequest): Promise<readonly PartitionRemoval[]> {
    const unknown = (reason: string): PartitionRemoval[] =>
      request.partitions.map((partition) => unknownRemoval(partition, reason));
    if (leader === null) return unknown('It has no leader.');
    if (leader === this.#context.brokerId) return this.previewLocal(request);
    return this.#context.router.call(leader, PreviewRemoval, request, { timeoutMs: CALL_TIMEOUT_MS }).then(
      ({ removals }) => removals,
      () => unknown(`Its leader, broker ${leader}, did not answer.`),
    );
  }

  #waitsForQueues(overrides: TopicRecord['config']): boolean {
    return resolveTopicConfig(overrides, this.#context.config)['retention.wait.for.queues'];
  }

  #logConfig(overrides: TopicRecord['config']): LogConfig {
    const { config } = this.#context;
    return logConfigOf(resolveTopicConfig(overrides, config), config);
  }
}
