import fc from 'fast-check';

export const LONG_MAX = 2n ** 63n - 1n;
export const LONG_MIN = -(2n ** 63n);

/** Mostly next to the places where a number starts to round. */
export const int64s = fc
  .oneof(
    fc.bigInt(LONG_MIN, LONG_MAX),
    fc.maxSafeInteger().map(BigInt),
    ...[0n, 52n, 53n, 63n].map((bits) =>
      fc.tuple(fc.constantFrom(1n, -1n), fc.bigInt(-3n, 3n)).map(([sign, near]) => sign * 2n ** bits + near),
    ),
  )
  .filter((value) => value >= LONG_MIN && value <= LONG_MAX);

/** Whether a broker stores that value from a Kafka client. */
export const isKept = (value: bigint) =>
  Number.isSafeInteger(Number(value)) || value === LONG_MAX || value === LONG_MIN;
