import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../../../', import.meta.url));

/** What users import as `highwater/<name>`. Each is also listed under `exports` in package.json. */
export const LIBRARIES = {
  client: `${ROOT}packages/client/src/index.ts`,
  connect: `${ROOT}packages/connect/src/index.ts`,
  streams: `${ROOT}packages/streams/src/index.ts`,
  testing: `${ROOT}packages/testing/src/index.ts`,
};

export const COMMAND = { highwater: `${ROOT}packages/cli/src/main.ts` };
/** The program of a broker's schema threads. */
export const SCHEMA_WORKER = { 'schema-worker': `${ROOT}packages/schemas/src/engine/worker.ts` };
/** The script that starts the command. The build copies it unchanged. */
export const LAUNCHER = `${ROOT}packages/cli/src/highwater.cjs`;

/** The one script that runs a cluster in one process, and the loader that caches its compiled form. */
export const SINGLE_PROCESS = {
  'single-process': `${ROOT}packages/cli/src/single-process/main.ts`,
  'code-cache': `${ROOT}packages/cli/src/single-process/code-cache.ts`,
};
