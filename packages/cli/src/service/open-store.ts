/** Set once this process's store is open. An exit during a write to the embedded one never ends. */
export const opened: { abandon?: () => Promise<void> } = {};
