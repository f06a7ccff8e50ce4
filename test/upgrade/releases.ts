import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { COMMAND_PATH } from '@highwater/supervisor';
import { startCluster } from '@highwater/testing';
import { launch } from '../support/commands.ts';

export type Release = ReturnType<typeof releaseIn>;

function releaseIn(bundle: string, start: typeof startCluster) {
  return {
    /** The folder with `streams.js` and the other libraries. */
    bundle,
    startCluster: start,
    highwater: (...args: (string | number)[]) =>
      launch(process.execPath, [join(bundle, 'highwater.js'), ...args]),
  };
}

const oldBundle = process.env.TEST_OLD_BUNDLE as string;

export const OLD = releaseIn(
  oldBundle,
  (await import(pathToFileURL(join(oldBundle, 'testing.js')).href)).startCluster,
);
export const CURRENT = releaseIn(dirname(COMMAND_PATH), startCluster);

export const SERVICES = [1, 2, 3, 'controller-1', 'coordinator-1'] as const;
