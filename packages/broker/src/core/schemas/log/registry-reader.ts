import { HighwaterError, SCHEMA_REGISTRY_TOPIC } from '@highwater/protocol';
import { CreateSchemaRegistry, FindSchemaRegistry, partitionKey } from '@highwater/rpc';
import { SerialQueue } from '@highwater/runtime';
import type { PartitionId } from '@highwater/storage';
import type { OnceJoined } from '../../forwarding/context.ts';
import type { MultiReader } from '../../forwarding/read/multi-reader.ts';
import type { SchemaCatalog } from '../catalog.ts';
import type { RegistryState } from '../state/registry-state.ts';
import { Replay, type ReplayContext } from './replay.ts';

const POLL_WAIT_MS = 30_000;
const FAILURE_DELAY_MS = 1000;

export interface ReaderContext extends ReplayContext {
  readonly multiReader: MultiReader;
}

/** This broker's copy of the registry. It does nothing until its first use, and from then on follows the log. */
export class RegistryReader implements SchemaCatalog {
  /** Whether anything has asked this broker for the registry. */
  isInUse = false;
  readonly #context: ReaderContext;
  readonly #stopped: AbortSignal;
  readonly #advanceOnceJoined: () => Promise<Replay>;
  readonly #reads = new SerialQueue();
  #replay: Replay | undefined;
  /** The read that has not begun yet. One that has begun may miss a change that a new caller must see. */
  #nextRead: Promise<Replay> | undefined;
  #isFollowing = false;

  constructor(context: ReaderContext, onceJoined: OnceJoined, stopped: AbortSignal) {
    this.#context = context;
    this.#stopped = stopped;
    this.#advanceOnceJoined = onceJoined(() => this.#advance());
  }

  get view(): RegistryState | undefined {
    return this.#replay?.state;
  }

  async catchUp(): Promise<RegistryState> {
    return (await this.replayToEnd()).state;
  }

  replayToEnd(): Promise<Replay> {
    this.isInUse = true;
    this.#nextRead ??= this.#reads.run(() => {
      this.#nextRead = undefined;
      return this.#advanceOnceJoined();
    });
    return this.#nextRead;
  }

  /** Whether the replay is of the log as this broker's metadata has it now. */
  isCurrent(replay: Replay): boolean {
    return replay.isOf(this.#partition);
  }

  /** Has the controller create the registry's topic, unless another broker was first. */
  async createTopic(): Promise<void> {
    await this.#context.controller.call(CreateSchemaRegistry, {});
    await this.#awaitTopic();
  }

  get #partition(): PartitionId | undefined {
    const topic = this.#context.metadata.image.topics.get(SCHEMA_REGISTRY_TOPIC);
    return topic && { topic: topic.name, topicId: topic.id, partition: 0 };
  }

  async #advance(): Promise<Replay> {
    const context = this.#context;
    // This broker's metadata may be behind, so only the controller can say that the registry is empty.
    if (!this.#partition && (await context.controller.call(FindSchemaRegistry, {})).exists)
      await this.#awaitTopic();
    let replay = this.#replay;
    for (let attempt = 0; ; attempt++) {
      if (!replay || !this.isCurrent(replay)) replay = new Replay(context, this.#partition);
      if (await replay.advance()) break;
      await context.router.backOff(attempt);
    }
    if (this.#replay?.id && this.#replay !== replay)
      context.logger.warn(
        {},
        "replayed the schema registry anew, since its log did not go on from this broker's copy",
      );
    this.#replay = replay;
    this.#startFollowing();
    return replay;
  }

  async #awaitTopic(): Promise<void> {
    const { metadata, config } = this.#context;
    if (await metadata.changed.until(() => this.#partition !== undefined, config['request.timeout.ms']))
      return;
    throw new HighwaterError(
      'BROKER_NOT_AVAILABLE',
      'This broker has not heard of the schema registry yet. Try again, or try another broker.',
    );
  }

  #startFollowing(): void {
    if (this.#isFollowing) return;
    this.#isFollowing = true;
    this.#follow().catch(this.#context.fail);
  }

  async #follow(): Promise<void> {
    const { metadata, multiReader, router } = this.#context;
    const signal = this.#stopped;
    while (!this.#partition && !signal.aborted) await metadata.changed.wait(POLL_WAIT_MS, signal);
    for (let attempt = 0; !signal.aborted; ) {
      try {
        const replay = await this.replayToEnd();
        const id = replay.id ? [replay.id] : [];
        const wanted = id.map((one) => ({
          id: one,
          key: partitionKey(one.topicId, 0),
          offset: replay.endOffset,
        }));
        const isOutdated = (): boolean => !this.isCurrent(replay);
        const news = await multiReader.finders.read_uncommitted.wait(
          wanted,
          POLL_WAIT_MS,
          signal,
          isOutdated,
        );
        if (news.length > 0) attempt = 0;
        else await router.backOff(attempt++, signal);
      } catch (error) {
        // The callers of `catchUp` hear of the failure, and the view stays as it is.
        if (!(error instanceof HighwaterError)) throw error;
        await metadata.changed.wait(FAILURE_DELAY_MS, signal);
      }
    }
  }
}
