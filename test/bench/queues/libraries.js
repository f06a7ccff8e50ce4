// One queue of each library, at its defaults. `add` and `addBulk` resolve once the jobs are stored.
// `work` starts a worker, which calls `onConfirmed` when the server has stored that a job is done.

async function highwater(bootstrap, name) {
  const { Producer, Worker } = await import('../../../dist/client.js');
  const producer = new Producer({ bootstrap });
  const add = ({ key, value, delayMs }) => producer.send({ topic: name, key, value, delayMs });
  return {
    add,
    addBulk: (jobs) => Promise.all(jobs.map(add)),
    work({ concurrency, handler, onConfirmed }) {
      const worker = new Worker({
        bootstrap,
        queue: name,
        topics: name,
        concurrency,
        handler: async ({ value }) => handler(value),
        onSettled: ({ value }, outcome) => outcome === 'accepted' && onConfirmed(value),
      });
      const running = worker.run();
      return { close: () => Promise.all([worker.close(), running]) };
    },
    close: () => producer.close(),
  };
}

async function bullmq(port, name) {
  const { Queue, Worker } = await import('bullmq');
  const connection = { host: '127.0.0.1', port: Number(port) };
  const queue = new Queue(name, { connection });
  await queue.waitUntilReady();
  return {
    add: ({ value }) => queue.add('job', value),
    addBulk: (jobs) => queue.addBulk(jobs.map(({ value }) => ({ name: 'job', data: value }))),
    work({ concurrency, handler, onConfirmed, removeOnComplete }) {
      const options = {
        connection,
        concurrency,
        ...(removeOnComplete && { removeOnComplete: { count: 0 } }),
      };
      const worker = new Worker(name, async ({ data }) => void handler(data), options);
      return worker.on('completed', ({ data }) => onConfirmed(data));
    },
    close: () => queue.close(),
  };
}

export const LIBRARIES = { Highwater: highwater, BullMQ: bullmq };
