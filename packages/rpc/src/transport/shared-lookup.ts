import type { LookupFunction } from 'node:net';

/**
 * Lets all who want a name wait for one lookup of it. Node runs two lookups at a time, and that of a dead
 * container can take ten seconds, so repeated ones would keep this service from finding Redis and its peers.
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
