import { expect, test } from 'vitest';
import { shareLookups } from '../src/transport/shared-lookup.ts';

test('a name that is slow to resolve is looked up once at a time, and its answer is not kept', () => {
  const [asked, answers] = [[], []];
  const lookup = shareLookups((host, _options, answer) => asked.push({ host, answer }));
  const find = (host) => lookup(host, {}, (_error, address) => answers.push(`${host} ${address}`));
  for (const host of ['dead', 'dead', 'other', 'dead']) find(host);
  expect(asked.map(({ host }) => host)).toEqual(['dead', 'other']);

  asked[0].answer(null, '127.0.0.2', 4);
  expect(answers).toEqual(Array(3).fill('dead 127.0.0.2'));
  find('dead');
  expect(asked).toHaveLength(3);
});
