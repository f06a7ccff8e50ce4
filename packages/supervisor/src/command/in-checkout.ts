import { fileURLToPath } from 'node:url';

/**
 * The path of the `highwater` command for code that runs from source: the test run's bundle, or else the last
 * build.
 */
export const COMMAND_PATH =
  process.env.TEST_BUNDLE_COMMAND ??
  fileURLToPath(new URL('../../../../dist/highwater.cjs', import.meta.url));
