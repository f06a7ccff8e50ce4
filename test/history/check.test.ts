import { expect, test } from 'vitest';
import { checkHistory } from './check.ts';
import { History } from './history.ts';

const seen = (values: string, from = 0) =>
  [...values].map((value, index) => ({ value, offset: from + index }));

/** Three acknowledged sends, a refused one and an unknown one, and a group that has committed the first two. */
function soundRun() {
  const history = new History();
  for (const { value, offset } of seen('abc')) history.beginSend('writer', 'p', value)(offset);
  history.beginSend('writer', 'p', 'r')('refused');
  history.beginSend('writer', 'p', 'u');
  history.beginPoll('group')('first', 'p', seen('ab'));
  history.beginOffsetFetch('group')('p', 2);
  const final = {
    records: seen('abcu'),
    replicas: new Map([
      [1, 'same'],
      [2, 'same'],
    ]),
  };
  const kinds = () => [...new Set(checkHistory(history, new Map([['p', final]])).map(({ kind }) => kind))];
  return { history, final, kinds };
}

test('an unknown send may be stored, and a new member may repeat what was not committed', () => {
  const { history, kinds } = soundRun();
  history.beginPoll('group')('first', 'p', seen('c', 2));
  history.beginPoll('group')('second', 'p', seen('cu', 2));
  expect(kinds()).toEqual([]);
});

test('offset fetches that overlap may end in either order', () => {
  const { history, kinds } = soundRun();
  const slow = history.beginOffsetFetch('group');
  history.beginOffsetFetch('group')('p', 3);
  slow('p', 2);
  expect(kinds()).toEqual([]);
});

test.each([
  ['lost write', ({ final }) => (final.records = seen('ab'))],
  ['duplicate', ({ final }) => (final.records = seen('abcc'))],
  ['one offset with two values', ({ history }) => history.beginPoll()('other', 'p', seen('u', 1))],
  ['read of a refused write', ({ final }) => (final.records = seen('abcr'))],
  ['read of a value never sent', ({ final }) => (final.records = seen('abcx'))],
  [
    'reordered sends',
    ({ history, final }) => {
      history.beginSend('writer', 'p', 'd')(4);
      history.beginSend('writer', 'p', 'e')(3);
      final.records = seen('abced');
    },
  ],
  ['poll skips', ({ history }) => history.beginPoll()('other', 'p', [...seen('a'), ...seen('c', 2)])],
  ['poll skips', ({ history }) => history.beginPoll('group')('second', 'p', seen('u', 3))],
  ['poll goes back', ({ history }) => history.beginPoll('group')('first', 'p', seen('b', 1))],
  ['poll goes back', ({ history }) => history.beginPoll('group')('second', 'p', seen('b', 1))],
  ['committed offset goes back', ({ history }) => history.beginOffsetFetch('group')('p', 1)],
  ['replicas differ', ({ final }) => final.replicas.set(2, 'other')],
])('it reports "%s"', (kind, spoil) => {
  const run = soundRun();
  spoil(run);
  expect(run.kinds()).toEqual([kind]);
});
