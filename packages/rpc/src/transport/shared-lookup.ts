import type { LookupFunction } from 'node:net';

/**
 * Makes concurrent DNS lookups of one name share a single lookup. Node runs only two at a time, and looking up a
 * dead container can take ten seconds, so repeats would keep this service from finding Redis and its other peers.
 */
export function shareLookups(lookup: LookupFunction): LookupFunction {
  const waiting = new Map<string, Parameters<LookupFunction>[2][]>();
  return (host, options, callback) => {
    const key = JSON.stringify([host, options]);
    if (waiting.get(key)?.push(callback)) return;
    const callbacks = [callback];
    waiting.set(key, callbacks);
    lookup(host, options, (...result) => {
      waiting.delete(key);
      for (const each of callbacks) each(...result);
    });
  };
}
