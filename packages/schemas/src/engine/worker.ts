// The program of a schema thread.

import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { Executor } from './executor.ts';
import type { Request } from './messages.ts';

const port = parentPort as MessagePort;
const executor = new Executor(workerData as Int32Array);

port.on('message', async (request: Request) => {
  const reply = await executor.execute(request);
  port.postMessage(reply, [reply.values]);
});
