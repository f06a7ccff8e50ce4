import { createHash } from 'node:crypto';
import type { GroupProgress } from './repartition-time.ts';
import type { SharedTimes } from './shared-times.ts';

/** While this instance cannot look at a topic, its producers may be unable to write. So a long gap is not silence. */
const MAX_UNWATCHED_MS = 2000;

interface Silence {
  /** A digest of the topic's end offsets. */
  readonly ends: string | undefined;
  /** How many times the end offsets were seen to change. */
  readonly changes: number;
  silentMs: number;
  readonly checkedMs: number;
}

/** Measures how long each input topic has had no new record. */
export class Silences {
  readonly #progress: GroupProgress;
  readonly #shared: SharedTimes;
  readonly #topics = new Map<string, Silence>();

  constructor(progress: GroupProgress, shared: SharedTimes) {
    this.#progress = progress;
    this.#shared = shared;
  }

  of(topic: string): Readonly<Silence> | undefined {
    return this.#topics.get(topic);
  }

  async watch(topic: string): Promise<void> {
    // A topic with a leaderless partition has no end offsets, and is not silent.
    const offsets = await this.#progress.endsOf(topic);
    const ends = offsets && createHash('sha256').update(JSON.stringify(offsets)).digest('base64url');
    const [last, checkedMs] = [this.#topics.get(topic), performance.now()];
    const isSilent = last !== undefined && ends !== undefined && ends === last.ends;
    this.#topics.set(topic, {
      ends,
      checkedMs,
      changes: (last?.changes ?? 0) + (isSilent ? 0 : 1),
      silentMs: isSilent ? last.silentMs + Math.min(checkedMs - last.checkedMs, MAX_UNWATCHED_MS) : 0,
    });
  }

  /** Notes a silence once it has lasted `afterMs`, or takes one up from such a note, so that it outlasts a restart. */
  async share(topic: string, afterMs: number): Promise<void> {
    const silence = this.#topics.get(topic);
    if (silence?.ends === undefined) return;
    const note = this.#shared.noteOf(`silence ${topic}`);
    const notedMs = note?.ends === silence.ends ? note.silentMs : 0;
    silence.silentMs = Math.max(silence.silentMs, notedMs);
    if (silence.silentMs < afterMs || notedMs >= afterMs) return;
    await this.#shared.writeNote(`silence ${topic}`, { ends: silence.ends, silentMs: silence.silentMs });
  }
}
