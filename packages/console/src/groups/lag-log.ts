import type { GroupDescription } from '@highwater/protocol/http';
import { count, sum } from '../format.ts';
import { extend, type History } from '../state/history.ts';

const MAX_GROUPS = 100;
const NONE: History<number> = [];

/** The total is null while any partition's lag is unknown, since a partial sum would look like progress. */
function totalLag({ offsets }: GroupDescription): number | null {
  return offsets.some(({ lag }) => lag === null) ? null : sum(offsets, ({ lag }) => lag);
}

export function describeLag(group: GroupDescription): string {
  const known = sum(group.offsets, ({ lag }) => lag);
  if (totalLag(group) !== null) return count(known);
  return known > 0 ? `At least ${count(known)}` : 'Unknown';
}

/** Keeps the lag over time of the groups that were looked at most recently. */
export class LagLog {
  readonly #histories = new Map<string, History<number>>();

  of(group: string): History<number> {
    return this.#histories.get(group) ?? NONE;
  }

  add(group: GroupDescription, timeMs: number): void {
    const history = extend(this.of(group.name), timeMs, totalLag(group));
    this.#histories.delete(group.name);
    this.#histories.set(group.name, history);
    const [oldest = ''] = this.#histories.keys();
    if (this.#histories.size > MAX_GROUPS) this.#histories.delete(oldest);
  }
}
