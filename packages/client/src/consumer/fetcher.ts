import type { HighwaterError } from '@highwater/protocol/portable';
import type { Connection } from '../connection.ts';
import { backoffMs, hasCode, pause } from '../retry.ts';
import { outsideTraces } from '../tracing/context.ts';
import type { Warn } from '../warnings.ts';
import { type FetchRequest, isWorthWaitingOut, type Source } from './source.ts';
import type { WireRecord } from './wire-record.ts';

/** Runs a consumer's fetches, one at a time. It retries a retriable failure until it is interrupted. */
export class Fetcher {
  readonly #connection: Connection;
  readonly #warn: Warn;
  #interrupt = new AbortController();
  #fetching: Promise<unknown> | undefined;

  constructor(connection: Connection, warn: Warn) {
    this.#connection = connection;
    this.#warn = warn;
  }

  /** `take` gets the records in the tick in which they come. Resolves to false if a request was cut short. */
  async fetch(
    source: Source,
    request: FetchRequest,
    take: (records: WireRecord[]) => void,
  ): Promise<boolean> {
    this.#interrupt = new AbortController();
    const { signal } = this.#interrupt;
    for (let failures = 0; !signal.aborted; failures++) {
      try {
        const fetching = outsideTraces(() => source.fetch(request, signal));
        this.#fetching = fetching;
        take(await fetching);
        break;
      } catch (error) {
        if (error === signal.reason && signal.aborted) return false;
        if (!isWorthWaitingOut(error)) throw error;
        if (hasCode(error, 'UNKNOWN_TOPIC_OR_PARTITION')) this.#connection.tryAnotherBroker();
        if (failures > 0) this.#warn(error as HighwaterError);
        await pause(backoffMs(failures), signal);
      }
    }
    return true;
  }

  interrupt(): void {
    this.#interrupt.abort();
  }

  /** Resolves once no request is in flight. */
  idle(): Promise<unknown> | undefined {
    return this.#fetching?.catch(() => {});
  }
}
