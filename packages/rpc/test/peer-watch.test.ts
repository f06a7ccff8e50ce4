import { HighwaterError } from '@highwater/protocol';
import { expect, test } from 'vitest';
import { PeerWatch } from '../src/index.ts';

/** The waits of a watch whose peer gives these answers, and then none. */
async function waitsAfter(answers: ('refuse' | 'reply')[]) {
  const waitsMs: number[] = [];
  const clock = {
    monotonicMs: () => 0,
    after(delayMs: number, action: () => void) {
      waitsMs.push(delayMs);
      setImmediate(action);
      return { cancel() {} };
    },
  };
  await new Promise<void>((done, fail) => {
    async function call() {
      const answer = answers.shift();
      if (answer === 'refuse') throw new HighwaterError('CLUSTER_AUTHORIZATION_FAILED', 'No secret yet.');
      return answer ? { sequence: 0 } : new Promise(() => done());
    }
    const peer = { address: 'peer:1', incarnation: 'first' };
    new PeerWatch({ clock, transport: { call }, fail }, { name: 'watch' }, peer, () => {});
  });
  return waitsMs;
}

test('a peer that has yet to get the secret is asked again soon, and then ever more slowly', async () => {
  expect(await waitsAfter(Array(7).fill('refuse'))).toEqual([4, 8, 16, 32, 64, 100, 100]);
});

test('a peer that has answered before gets the usual wait', async () => {
  expect(await waitsAfter(['reply', 'refuse'])).toEqual([100]);
});
