import { ERRORS, encodeBatch, type Failure, HighwaterError } from '@highwater/protocol';
import { type AppendOutcome, CatchUpSchemas, partitionKey } from '@highwater/rpc';
import { SerialQueue } from '@highwater/runtime';
import type { PartitionId } from '@highwater/storage';
import { ELECTING, HOPELESS_GRACE_MS } from '../../forwarding/router.ts';
import type { WriteContext } from '../../forwarding/write/deliver.ts';
import { REGISTRY_LIMITS } from '../api.ts';
import { checkRoomFor, type Decision } from '../state/decision.ts';
import { type Entry, encodeEntry } from '../state/entries.ts';
import type { RegistryReader } from './registry-reader.ts';
import type { Replay } from './replay.ts';

const PEER_TIMEOUT_MS = 1000;

const TOO_BUSY: Failure = {
  code: 'REQUEST_TIMED_OUT',
  message: 'The change waited too long behind other changes to the schema registry.',
};

/** Decides a change on the registry as it is, or throws to refuse it. It may be called several times. */
export type Decide<Result> = (
  replay: Pick<Replay, 'state' | 'uncleanEpoch'>,
) => Decision<Result> | Promise<Decision<Result>>;

interface Change<Result> {
  readonly decide: Decide<Result>;
  readonly deadlineMs: number;
  mayBeStored: boolean;
}

/** A decision, and the end of the log on which it was made. */
interface Proposal<Result> extends Decision<Result> {
  readonly replay: Replay;
  readonly expectedOffset: number;
}

/**
 * Makes this broker's changes to the registry, one at a time. Every append is conditional on the end of the log that
 * the decision saw. So of two brokers that pick the same id, only one stores it, and the other decides again.
 */
export class RegistryWriter {
  readonly #context: WriteContext;
  readonly #reader: RegistryReader;
  readonly #changes = new SerialQueue();
  #waitingCount = 0;

  constructor(context: WriteContext, reader: RegistryReader) {
    this.#context = context;
    this.#reader = reader;
  }

  /** Resolves once the change is committed, and the other brokers have had a moment to replay it. */
  async change<Result>(decide: Decide<Result>): Promise<Result> {
    const { clock, config } = this.#context;
    if (this.#waitingCount >= REGISTRY_LIMITS.maxWaitingChanges)
      throw new HighwaterError(
        'THROTTLING_QUOTA_EXCEEDED',
        `${this.#waitingCount} changes to the schema registry are waiting on this broker. Try again shortly.`,
      );
    const change = {
      decide,
      deadlineMs: clock.monotonicMs() + config['request.timeout.ms'],
      mayBeStored: false,
    };
    this.#waitingCount++;
    const { entries, result } = await this.#changes
      .run(() => this.#commit(change))
      .catch((error: unknown) => {
        if (!change.mayBeStored || !(error instanceof HighwaterError) || !error.retriable) throw error;
        throw new HighwaterError(error.code, `${error.message} The change may or may not take effect.`);
      })
      .finally(() => this.#waitingCount--);
    if (entries.length > 0) await this.#tellPeers();
    return result;
  }

  /** The replay alone tells whether an append was stored, whatever its reply said or if none came. */
  async #commit<Result>(change: Change<Result>): Promise<Decision<Result>> {
    const { decide, deadlineMs } = change;
    const { clock, random, router, brokerId } = this.#context;
    const mark = { kind: 'writer', broker: brokerId, value: { changeId: random.id() } } as const;
    let proposal: Proposal<Result> | undefined;
    let failure = TOO_BUSY;
    let troubleSinceMs: number | undefined;
    if (clock.monotonicMs() >= deadlineMs) throw HighwaterError.from(failure);
    for (let attempt = 0; ; attempt++) {
      const replay = await this.#reader.replayToEnd();
      if (proposal && replay.state.lastChanges.get(brokerId) === mark.value.changeId) return proposal;
      if (clock.monotonicMs() >= deadlineMs) throw HighwaterError.from(failure);
      // While the log ends at the same offset, an earlier attempt may yet be committed, so the same batch is sent.
      if (proposal?.replay !== replay || proposal.expectedOffset !== replay.endOffset) {
        proposal = { replay, expectedOffset: replay.endOffset, ...(await decide(replay)) };
        checkRoomFor(replay.state, proposal.entries);
        troubleSinceMs = undefined;
        attempt = 0;
      }
      if (proposal.entries.length === 0) return proposal;
      if (!replay.id) {
        await this.#reader.createTopic();
        continue;
      }

      const outcome = await this.#append(replay.id, proposal, mark);
      change.mayBeStored ||= 'baseOffset' in outcome || outcome.maybeStored;
      if ('baseOffset' in outcome) continue;
      const isConflict = outcome.code === 'OFFSET_OUT_OF_RANGE';
      failure = isConflict ? TOO_BUSY : outcome;
      if (!ERRORS[failure.code].retriable) throw HighwaterError.from(failure);
      troubleSinceMs ??= clock.monotonicMs();
      const hopeless =
        outcome.code === 'KAFKA_STORAGE_ERROR' && !outcome.maybeStored
          ? outcome
          : router.whyHopeless(replay.id, true);
      if (hopeless && clock.monotonicMs() - troubleSinceMs >= HOPELESS_GRACE_MS)
        throw HighwaterError.from(hopeless);
      if (!isConflict || attempt > 0) await router.backOff(attempt);
    }
  }

  /** Only the leader of the epoch at hand takes the batch, so it cannot reach a log that was cut since the replay. */
  async #append(
    id: PartitionId,
    { replay, expectedOffset, entries }: Proposal<unknown>,
    mark: Entry,
  ): Promise<AppendOutcome> {
    const { router, forwarder, clock } = this.#context;
    const state = router.stateOf(id);
    if (!state || state.leader === null || !this.#reader.isCurrent(replay))
      return { ...ELECTING, maybeStored: false };
    const batch = encodeBatch([...entries, mark].map((entry) => encodeEntry(entry, clock.wallMs())));
    const target = { key: partitionKey(id.topicId, id.partition), awaitCommit: true, expectedOffset };
    return forwarder.send({ id, target }, state, batch, true);
  }

  /** A broker that does not answer in time sees the change a little later, through its long poll. */
  async #tellPeers(): Promise<void> {
    const { metadata, router, brokerId } = this.#context;
    const peers = [...metadata.image.brokers.values()].filter(({ id, live }) => live && id !== brokerId);
    await Promise.allSettled(
      peers.map(({ id }) => router.call(id, CatchUpSchemas, {}, { timeoutMs: PEER_TIMEOUT_MS })),
    );
  }
}
