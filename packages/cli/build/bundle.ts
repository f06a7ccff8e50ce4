import { copyFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { type BuildOptions, build } from 'esbuild';
import manifest from '../../../package.json' with { type: 'json' };
import { bundleConsole } from './console.ts';
import { COMMAND, LAUNCHER, LIBRARIES, ROOT } from './entries.ts';
import { noticesFor } from './notices.ts';

// Bundled CommonJS code still calls `require` for Node's own modules.
const REQUIRE =
  "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);";

export const NODE_BUNDLE = {
  absWorkingDir: ROOT,
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  // Native code cannot be bundled. It is all that the published package depends on.
  external: Object.keys(manifest.dependencies),
  banner: { js: REQUIRE },
  logLevel: 'warning',
} satisfies BuildOptions;

/** Splits the code at each dynamic import, so that a process loads only its own part. */
export async function bundle(outdir: string): Promise<void> {
  const programs = build({
    ...NODE_BUNDLE,
    entryPoints: { ...COMMAND, ...LIBRARIES },
    outdir,
    splitting: true,
    conditions: ['bundle'],
    // Every process keeps its source in memory, at twice the size if one comment is not ASCII.
    // Names stay as they are, for stack traces.
    minifyWhitespace: true,
    lineLimit: 160,
    legalComments: 'external',
    metafile: true,
  });
  const [{ metafile }, consoleInputs] = await Promise.all([programs, bundleConsole(join(outdir, 'console'))]);
  await copyFile(LAUNCHER, join(outdir, basename(LAUNCHER)));
  const notices = noticesFor([...Object.keys(metafile.inputs), ...consoleInputs]);
  await writeFile(join(outdir, 'THIRD-PARTY-NOTICES.txt'), notices);
}
