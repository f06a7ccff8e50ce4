import type { Clock } from '@highwater/protocol';
import type { ReplyBody } from '../flow/reply-body.ts';
import type { Batches } from './record-picker.ts';

interface Rendering {
  readonly pages: readonly Batches[];
  readonly body: Promise<ReplyBody>;
}

/**
 * Lets readers that shared a read share its rendering too. They all resume in one turn of the event loop, so
 * nothing is kept for longer, and the limits on reads in progress bound this memory as well.
 */
export class SharedRenderings {
  readonly #clock: Clock;
  readonly #renderings = new Map<string, Rendering>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** `inputs` is all that decides the result, apart from the pages' batches. Callers must not change the result. */
  async render<Body extends ReplyBody>(
    inputs: object,
    pages: readonly Batches[],
    render: () => Promise<Body>,
  ): Promise<Body> {
    if (pages.every(({ batches }) => batches.length === 0)) return render();
    const key = JSON.stringify([inputs, pages.map((page) => ({ ...page, batches: page.batches.length }))]);
    const known = this.#renderings.get(key);
    if (known?.pages.every((page, index) => hasSameBatches(page, pages[index] as Batches))) {
      const body = (await known.body) as Body;
      // A large record's pieces are made as one client takes them.
      return body.largeRecords.length === 0 ? body : render();
    }
    if (this.#renderings.size === 0) this.#clock.defer(() => this.#renderings.clear());
    const body = render();
    this.#renderings.set(key, { pages, body });
    return body;
  }
}

function hasSameBatches({ batches: first }: Batches, { batches: second }: Batches): boolean {
  return first === second || first.equals(second);
}
