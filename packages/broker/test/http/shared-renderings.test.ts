import { expect, test } from 'vitest';
import { SharedRenderings } from '../../src/http/records/shared-renderings.ts';

function setUp(largeRecords = []) {
  const deferred = [];
  const renderings = new SharedRenderings({ defer: (action) => deferred.push(action) });
  let count = 0;
  const render = async (text: string, inputs = {}, offset = 0) => {
    const pages = [{ offset, batches: Buffer.from(text) }];
    return (await renderings.render(inputs, pages, async () => ({ number: ++count, largeRecords }))).number;
  };
  return { render, endTurn: () => deferred.shift()() };
}

test('readers of the same bytes share a rendering until a tick passes without one', async () => {
  const { render, endTurn } = setUp();
  expect(await Promise.all([render('abc'), render('abc')])).toEqual([1, 1]);
  endTurn();
  expect(await render('abc')).toBe(1);
  endTurn();
  endTurn();
  expect(await render('abc')).toBe(2);
});

test('a rendering is marked as shared for all who share it, the first too', async () => {
  const renderings = new SharedRenderings({ defer() {} });
  const render = (text: string) =>
    renderings.render({}, [{ offset: 0, batches: Buffer.from(text) }], async () => ({ largeRecords: [] }));
  const bodies = await Promise.all([render('a'), render('a'), render('alone')]);
  expect(bodies.map(({ isShared }) => isShared)).toEqual([true, true, undefined]);
});

test('other bytes, options or offsets are rendered apart', async () => {
  const { render } = setUp();
  const numbers = [
    render('abc'),
    render('abd'),
    render('abd', { valueFormat: 'text' }),
    render('abd', {}, 1),
  ];
  expect(await Promise.all(numbers)).toEqual([1, 2, 3, 4]);
});

test('each reader gets its own pieces of a large record', async () => {
  const { render } = setUp([{}]);
  expect(await Promise.all([render('abc'), render('abc')])).toEqual([1, 2]);
});
