import { HighwaterError, QUEUE_LIMITS } from '@highwater/protocol';
import type { Settlement } from '@highwater/rpc';
import { type Clock, getOrInsert, type Random } from '@highwater/runtime';
import type { AcknowledgementBatch, AcknowledgeType } from '../api.ts';
import { backoffMs, type QueueSettings } from '../settings.ts';
import type { DeliveryState } from './state/delivery-state.ts';
import type { Death, Entry, Lock } from './state/entry.ts';
import { newLock } from './state/locks.ts';

/** While this many records wait for the dead-letter topic, reasons are cut short, so that a checkpoint stays small. */
const MANY_DYING = 2000;
const SHORT_REASON_LENGTH = 100;

/** Counts since the share partition was loaded. */
export interface QueueTraffic {
  delivered: number;
  accepted: number;
  released: number;
  expired: number;
  deadLettered: number;
}

export interface SettlerHost {
  readonly clock: Clock;
  readonly random: Random;
  readonly settings: QueueSettings;
  readonly traffic: QueueTraffic;
}

/** The rules for how a lock ends. The caller must commit the changes, and then start the locks of `takeExtensions`. */
export class Settler {
  readonly #host: SettlerHost;
  readonly #state: DeliveryState;
  /** The locks that the current call has made, by their token and duration. */
  #extensions = new Map<string, Lock>();

  constructor(host: SettlerHost, state: DeliveryState) {
    this.#host = host;
    this.#state = state;
  }

  /** Applies an HTTP worker's settlements, and returns the indexes of those whose locks are gone. */
  settle(settlements: readonly Settlement[]): number[] {
    const refused: number[] = [];
    for (const [index, [action, offset, token, durationMs, reason]] of settlements.entries()) {
      const entry = this.#state.entries.get(offset);
      if (entry?.lock?.token !== token) refused.push(index);
      else if (action === 'accept') this.#accept(entry);
      else if (action === 'extend') this.#extend(entry, durationMs ?? entry.lock.durationMs);
      else if (action === 'reject') this.#condemn(entry, 'rejected', reason);
      else this.#release(entry, durationMs ?? backoffMs(this.#host.settings.backoff, entry.attempts), reason);
    }
    return refused;
  }

  /** Applies all of a Kafka member's acknowledgements, or throws and applies none. The batches must not overlap. */
  acknowledge(member: string, batches: readonly AcknowledgementBatch[]): void {
    const { entries, scanOffset } = this.#state;
    const found: [Entry, AcknowledgeType][] = [];
    for (const { firstOffset, lastOffset, types } of batches) {
      // A range of nothing but gaps can be of any length. A record in it is left to expire.
      if (types.length === 1 && types[0] === 'gap' && lastOffset < scanOffset) continue;
      for (let offset = firstOffset; offset <= lastOffset; offset++) {
        const type = types[types.length === 1 ? 0 : offset - firstOffset] as AcknowledgeType;
        const entry = entries.get(offset);
        if (type === 'gap' && offset < scanOffset) continue;
        if (entry?.lock?.member !== member)
          throw new HighwaterError(
            'INVALID_RECORD_STATE',
            `The member does not hold the record at offset ${offset}.`,
          );
        found.push([entry, type]);
      }
    }
    for (const [entry, type] of found) {
      if (type === 'accept') this.#accept(entry);
      else if (type === 'renew') this.#extend(entry, this.#host.settings.lockMs);
      else if (type === 'reject') this.#condemn(entry, 'rejected');
      else this.#releaseForKafka(entry);
    }
  }

  releaseAll(member: string): void {
    for (const entry of this.#state.locks.entriesWhere((lock) => lock.member === member))
      this.#release(entry, 0);
  }

  /** Undoes deliveries that reached no worker. */
  giveBack(matches: (lock: Lock) => boolean): void {
    for (const entry of this.#state.locks.entriesWhere(matches)) {
      entry.attempts--;
      this.#state.schedule(entry);
    }
  }

  /** Returns whether any lock had expired. */
  expire(): boolean {
    const { clock, random, settings, traffic } = this.#host;
    const expired = this.#state.locks.expired(clock.monotonicMs());
    for (const entry of expired) {
      traffic.expired++;
      // A job that crashes its worker takes its neighbours' locks with it. A random wait parts them from it.
      const spreadMs = entry.attempts > 1 ? random.integer() % (entry.lock as Lock).durationMs : 0;
      if (entry.attempts >= settings.maxAttempts) this.#condemn(entry, 'lock-expired');
      else this.#retry(entry, spreadMs);
    }
    return expired.length > 0;
  }

  takeExtensions(): Lock[] {
    const locks = [...this.#extensions.values()];
    if (locks.length > 0) this.#extensions = new Map();
    return locks;
  }

  #accept(entry: Entry): void {
    this.#host.traffic.accepted++;
    this.#state.remove(entry);
  }

  #extend(entry: Entry, durationMs: number): void {
    const { token, member } = entry.lock as Lock;
    const lock = getOrInsert(this.#extensions, `${token}/${durationMs}`, () =>
      newLock({ token, member, durationMs, expiresAtMs: this.#host.clock.wallMs() + durationMs }),
    );
    this.#state.lock(entry, lock);
  }

  #releaseForKafka(entry: Entry): void {
    const { backoff, backsOffKafkaReleases } = this.#host.settings;
    this.#release(entry, backsOffKafkaReleases ? backoffMs(backoff, entry.attempts) : 0);
  }

  #release(entry: Entry, delayMs: number, reason?: string | null): void {
    this.#host.traffic.released++;
    if (entry.attempts >= this.#host.settings.maxAttempts) this.#condemn(entry, 'released', reason);
    else this.#retry(entry, delayMs);
  }

  #retry(entry: Entry, delayMs: number): void {
    // The wall clock counts whole milliseconds, so one more keeps the wait from falling short.
    if (delayMs > 0) entry.dueMs = this.#host.clock.wallMs() + delayMs + 1;
    this.#state.schedule(entry);
  }

  #condemn(entry: Entry, cause: Death['cause'], reason?: string | null): void {
    const maxLength =
      this.#state.dying.size < MANY_DYING ? QUEUE_LIMITS.maxReasonLength : SHORT_REASON_LENGTH;
    this.#state.condemn(entry, { cause, reason: reason?.slice(0, maxLength) });
  }
}
