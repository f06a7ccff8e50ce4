import type { CoordinatorConfig } from '@highwater/config';
import type { TopicRecord } from '@highwater/metadata';
import type { Environment } from '@highwater/service';
import type { Committer } from './log/committer.ts';
import type { CoordinatorState } from './log/state.ts';

/**
 * What every part of the active coordinator works with. A part reads `state`, and changes it only through
 * `log`.
 */
export interface CoordinatorContext extends Environment {
  readonly config: CoordinatorConfig;
  readonly state: CoordinatorState;
  readonly log: Committer;
  /** Looks in the coordinator's image, which may be older or newer than a broker's. */
  readonly topicNamed: (name: string) => TopicRecord | undefined;
  /** Whether a queue of this name reads a topic or once did, in the same image. */
  readonly isShareGroupQueue: (name: string) => boolean;
}
