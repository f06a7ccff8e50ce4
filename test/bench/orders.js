const CUSTOMERS = 10_000;
const FIRST_ID = 10_000_000;
const STATES = ['placed', 'packed', 'billed'];

/** A keyed record whose value is about 100 B of JSON. */
export function orderOf(index) {
  const key = `customer-${index % CUSTOMERS}`;
  const total = 100.25 + (index % 900);
  const state = STATES[index % STATES.length];
  return { key, value: { id: FIRST_ID + index, customer: key, total, state, note: 'Leave at the door' } };
}
