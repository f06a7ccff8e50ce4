import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, cached } from '../interop/peers/cache.ts';

/** Highwater 0.1.0, the last commit with protocol version 1. */
const COMMIT = '87b04ac';
const ROOT = fileURLToPath(new URL('../../', import.meta.url));

/** Builds that commit from the history, with its own dependencies, and names its bundle in the environment. */
export async function setup() {
  const dir = await cached('highwater', [COMMIT, process.platform, process.arch], async (dir) => {
    await build('git', ['archive', '--output', join(dir, 'source.tar'), COMMIT], ROOT).catch((cause) => {
      throw new Error(`This test needs commit ${COMMIT}. In a shallow clone, run "git fetch --unshallow".`, {
        cause,
      });
    });
    await build('tar', ['-xf', 'source.tar'], dir);
    await build('npm', ['run', 'build'], dir);
  });
  process.env.TEST_OLD_BUNDLE = join(dir, 'dist');
}
