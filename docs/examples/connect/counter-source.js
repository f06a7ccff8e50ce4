import { setTimeout as sleep } from 'node:timers/promises';

/** @type {import('highwater/connect').Connector} */
export default function counterSource(settings) {
  const topic = settings.text('topic');
  const last = settings.integer('last', { min: 1 });
  const intervalMs = settings.integer('interval.ms', { min: 0 }, 1000);
  return {
    async *read({ position = 0, signal }) {
      for (let count = position + 1; count <= last; count++) {
        yield { records: [{ topic, value: { count } }], position: count };
        await sleep(intervalMs, undefined, { signal });
      }
    },
  };
}
