/**
 * Lets `step` produce the next item while the generator rests at a `yield`. Resuming an async generator costs several
 * promises, which is as much as decoding a small record. `step` returns undefined when the generator must run.
 */
export function withFastPath<Item extends object>(
  generator: AsyncGenerator<Item, void, undefined>,
  step: () => Item | undefined,
): AsyncGenerator<Item, void, undefined> {
  let pendingCount = 0;
  let isAtYield = false;
  async function run(call: Promise<IteratorResult<Item, void>>): Promise<IteratorResult<Item, void>> {
    pendingCount++;
    isAtYield = false;
    try {
      const result = await call;
      isAtYield = !result.done && pendingCount === 1;
      return result;
    } finally {
      pendingCount--;
    }
  }
  const { next, return: end, throw: fail } = generator;
  generator.next = () => {
    const value = isAtYield ? step() : undefined;
    return value ? Promise.resolve({ value, done: false }) : run(next.call(generator));
  };
  generator.return = (value) => run(end.call(generator, value));
  generator.throw = (error) => run(fail.call(generator, error));
  return generator;
}
