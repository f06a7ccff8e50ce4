import type { Api } from '@highwater/protocol/kafka';
import type { Peer } from './peer.ts';

/** Requests to send to both brokers, once for each version of `api` that both serve. */
export interface Script {
  api: Api;
  title: string;
  /** Limits it to some versions: those that have the feature, or one if the script is slow. */
  versions?: (version: number) => boolean;
  run(peer: Peer, version: number): Promise<unknown>;
}

export const UNKNOWN_TOPIC_ID = 'BBBBBBBBBBBBBBBBBBBBBA';
