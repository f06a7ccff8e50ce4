import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { Producer } from '../src/index.ts';

test.each([
  [undefined, 'short'],
  [16 * 60_000, 'full'],
])(
  "with a deliveryTimeoutMs of %s, a transaction's key asks for %s retention",
  async (deliveryTimeoutMs, retention) => {
    const asked: unknown[] = [];
    const server = createServer((request, response) => {
      asked.push(request.headers['idempotency-key-retention']);
      response.setHeader('content-type', 'application/json').end('{"offsets":[]}');
    }).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const bootstrap = `127.0.0.1:${(server.address() as AddressInfo).port}`;
    await using producer = new Producer({ bootstrap, deliveryTimeoutMs });
    await producer.transact([]);
    expect(asked).toEqual([retention]);
  },
);
