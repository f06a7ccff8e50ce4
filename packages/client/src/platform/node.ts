import { Readable } from 'node:stream';
import { promisify } from 'node:util';
import { constants, gunzip, gzip } from 'node:zlib';
import { Agent } from 'undici';
import type { Platform } from './platform.ts';
import { connectorOf } from './tls.ts';

/** Matches the stack frames in which `Readable.from`, `pipeline` and `ReadableStream.from` drain an iterator. */
const DRAINING_FRAME =
  /node:internal\/streams\/from:|(pumpToNode|pumpToWeb) \(node:internal\/streams\/|(iteratorNext|pullAlgorithm) \(node:internal\/webstreams\//;
const INSPECTED_FRAMES = 20;

export const platform: Platform = {
  openTransport(tls) {
    const agent = new Agent({ connect: connectorOf(tls) });
    return {
      async send({ timeoutMs, ...request }) {
        const reply = await agent.request({ ...request, headersTimeout: timeoutMs, bodyTimeout: timeoutMs });
        const { 'content-type': contentType = '', 'content-encoding': encoding } = reply.headers;
        const bytes = Buffer.from(await reply.body.arrayBuffer());
        const body = encoding === 'gzip' ? await promisify(gunzip)(bytes) : bytes;
        return { status: reply.statusCode, contentType: String(contentType), body };
      },
      async close() {
        if (!agent.closed) await agent.close();
      },
    };
  },
  gzip: (bytes) => promisify(gzip)(bytes, { level: constants.Z_BEST_SPEED }),
  defer: (action) => void setImmediate(action),
  setBackgroundTimeout: (action, delayMs) => setTimeout(action, delayMs).unref(),
  warn: (warning) => process.emitWarning(warning),
  maxWaitingReads: Number.POSITIVE_INFINITY,

  streamOf(items, onDestroy) {
    const iterator = items[Symbol.asyncIterator]();
    // `Readable.from` will not do, because its stream cannot be destroyed while it waits for an item.
    return new Readable({
      objectMode: true,
      // The consumer has a buffer of its own, from which a seek, a pause or a rebalance can take records back.
      highWaterMark: 1,
      read() {
        iterator
          .next()
          .then(({ done, value }) => this.push(done ? null : value))
          .catch((error) => this.destroy(error));
      },
      destroy(error, done) {
        onDestroy();
        Promise.resolve(iterator.return?.()).then(() => done(error), done);
      },
    });
  },

  // A stream that drains an iterator makes the same calls as `for await`, so only the stack tells the two apart.
  isCalledByStream() {
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = INSPECTED_FRAMES;
    const frames = String(new Error().stack).split('\n');
    Error.stackTraceLimit = stackTraceLimit;
    // The nearest frame decides, since a stream's event handler may well run a loop of its own.
    return DRAINING_FRAME.test(frames.find((frame) => /node:internal\/(web)?streams\//.test(frame)) ?? '');
  },
};
