import type { Environment } from '@highwater/service';

/** This process's store, once it is open. An exit during a write to the embedded one never ends. */
export const opened: { store?: Environment['store'] } = {};
