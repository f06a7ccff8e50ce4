import { expect, test } from 'vitest';
import { checkTransfers, entriesFor, TransferHistory } from './transfers.ts';

const TRANSFER = { id: 't', from: 'ada', to: 'bob', amount: 5 };
const [ONCE, AGAIN] = ['first', 'second'].map((attempt) => entriesFor(TRANSFER, attempt));

test.each([
  [[], ONCE, {}, []],
  [['duplicate', 'balance'], [...ONCE, ...AGAIN], {}, []],
  [['torn', 'balance'], ONCE.slice(1), {}, []],
  [['lost', 'skipped', 'balance'], [], { first: 'committed' }, []],
  [['aborted read'], ONCE, { first: 'aborted' }, []],
  [['aborted read'], ONCE, {}, AGAIN],
])('the check of transfers reports %j', (kinds, entries, outcomes, seen) => {
  const history = new TransferHistory();
  for (const [attempt, outcome] of Object.entries(outcomes)) history.outcomes.set(attempt, outcome);
  history.seen.push(...seen);
  expect([...new Set(checkTransfers(history, [TRANSFER], entries).map(({ kind }) => kind))]).toEqual(kinds);
});
