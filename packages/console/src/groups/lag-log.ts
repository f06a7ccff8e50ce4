import type { GroupDescription } from '@highwater/protocol/http-api';
import { sum } from '../format.ts';
import { extend, type History } from '../state/history.ts';

const MAX_GROUPS = 100;
const NONE: History<number> = [];

/** Null while a partition's leader does not answer, since a partial sum would look like progress. */
export function totalLag({ offsets }: GroupDescription): number | null {
  return offsets.some(({ highWatermark }) => highWatermark === null) ? null : sum(offsets, ({ lag }) => lag);
}

/** The lag over time of the groups that were looked at last. */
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
