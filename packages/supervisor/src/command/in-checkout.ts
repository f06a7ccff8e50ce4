import { fileURLToPath } from 'node:url';

/** The `highwater` command for code that runs from source: this test run's bundle, else the last build. */
export const COMMAND_PATH =
  process.env.TEST_BUNDLE_COMMAND ??
  fileURLToPath(new URL('../../../../dist/highwater.cjs', import.meta.url));
