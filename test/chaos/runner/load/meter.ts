import { nowMs } from '../../../support/time.ts';

export interface Second {
  written: number;
  read: number;
  commits: number;
  /** Of each acknowledged write. */
  latenciesMs: number[];
}

interface Tally {
  records: number;
  /** When the latest write that was acknowledged began. */
  lastWriteBeganMs: number;
  /** The offset after the highest that was read, by partition. */
  reached: Map<string, number>;
  /** How often each happened. */
  errors: Map<string, number>;
}

/** How the load fared, over time and by workload. */
export class Meter {
  readonly startMs = nowMs();
  readonly seconds: Second[] = [];
  readonly totals = { written: 0, read: 0, commits: 0 };
  readonly tallies = new Map<string, Tally>();
  /** The writes of the one writer that stays with each broker, by broker. */
  readonly probes = new Map<string, { beganMs: number; acknowledgedMs: number }[]>();
  /** The longest that those writers may rest, so that their rests do not pass for a short pause. */
  maxProbeIntervalMs = Number.POSITIVE_INFINITY;

  tallyOf(workload: string): Tally {
    if (!this.tallies.has(workload))
      this.tallies.set(workload, { records: 0, lastWriteBeganMs: 0, reached: new Map(), errors: new Map() });
    return this.tallies.get(workload);
  }

  wrote(workload: string, records: number, beganMs: number) {
    this.#count('written', records).latenciesMs.push(nowMs() - beganMs);
    const tally = this.tallyOf(workload);
    tally.records += records;
    tally.lastWriteBeganMs = beganMs;
  }

  read(workload: string, partition: string, records: { offset: number }[]) {
    this.#count('read', records.length);
    const tally = this.tallyOf(workload);
    tally.records += records.length;
    tally.reached.set(partition, Math.max(tally.reached.get(partition) ?? 0, records.at(-1).offset + 1));
  }

  committed() {
    this.#count('commits', 1);
  }

  failed(workload: string, error) {
    // A mistake in a workload must not pass for the effect of a fault.
    if (error instanceof ReferenceError || (error instanceof TypeError && !error.cause)) throw error;
    const cause = error.cause ?? error;
    const name = [cause.type, cause.code, cause.name].find((field) => typeof field === 'string');
    const { errors } = this.tallyOf(workload);
    errors.set(name, (errors.get(name) ?? 0) + 1);
  }

  secondAt(timeMs: number) {
    return Math.floor((timeMs - this.startMs) / 1000);
  }

  #count(what: keyof Meter['totals'], amount: number): Second {
    const index = this.secondAt(nowMs());
    while (this.seconds.length <= index)
      this.seconds.push({ written: 0, read: 0, commits: 0, latenciesMs: [] });
    this.seconds[index][what] += amount;
    this.totals[what] += amount;
    return this.seconds[index];
  }
}
