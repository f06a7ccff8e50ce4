import type { Clock } from '@highwater/runtime';
import type { ReplyBody } from '../flow/reply-body.ts';
import type { Batches } from './record-picker.ts';

interface Rendering {
  readonly pages: readonly Batches[];
  readonly body: Promise<ReplyBody>;
  /** Whether the rendering was made or shared since the last sweep. */
  isInUse: boolean;
  isShared: boolean;
}

/**
 * Lets readers that shared a read share its rendering too. Some of those readers resume in each tick of the event
 * loop, so a rendering is dropped after a tick without use. The limits on reads in progress thus bound this memory too.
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
      known.isInUse = true;
      known.isShared = true;
      const body = (await known.body) as Body;
      // A large record's pieces are made as one client takes them, so they cannot be shared.
      return body.largeRecords.length === 0 ? { ...body, isShared: true } : render();
    }
    if (this.#renderings.size === 0) this.#clock.defer(() => this.#sweep());
    const rendering = { pages, body: render(), isInUse: true, isShared: false };
    this.#renderings.set(key, rendering);
    const body = await rendering.body;
    return rendering.isShared && body.largeRecords.length === 0 ? { ...body, isShared: true } : body;
  }

  #sweep(): void {
    for (const [key, rendering] of this.#renderings) {
      if (!rendering.isInUse) this.#renderings.delete(key);
      rendering.isInUse = false;
    }
    if (this.#renderings.size > 0) this.#clock.defer(() => this.#sweep());
  }
}

function hasSameBatches({ batches: first }: Batches, { batches: second }: Batches): boolean {
  return first === second || first.equals(second);
}
