import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type BuildOptions, build } from 'esbuild';
import { LIBRARIES, ROOT } from './entries.ts';

/**
 * Builds the libraries for loaders that cannot `require` an ES module, as Jest's cannot. They share one file, and so one
 * `HighwaterError`, but each runs only when it is asked for. `options` must be for CommonJS.
 */
export async function bundleForRequire({
  outdir,
  ...options
}: BuildOptions & { outdir: string }): Promise<void> {
  const entries = Object.entries(LIBRARIES);
  const contents = entries
    .map(([name, path]) => `exports.${name} = () => require(${JSON.stringify(path)});`)
    .join('\n');
  await build({ ...options, stdin: { contents, resolveDir: ROOT }, outfile: join(outdir, 'libraries.cjs') });
  for (const [name] of entries)
    await writeFile(join(outdir, `${name}.cjs`), `module.exports = require('./libraries.cjs').${name}();\n`);
}

/** Builds the client for browsers and edge runtimes, and resolves to the files that went into it. */
export async function bundleWebClient(outdir: string): Promise<string[]> {
  const { metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: { 'client.web': LIBRARIES.client },
    outdir,
    bundle: true,
    format: 'esm',
    // With this, an import of one of Node's modules fails the build.
    platform: 'browser',
    target: 'es2022',
    conditions: ['web'],
    inject: [`${ROOT}packages/client/src/platform/web-buffer.ts`],
    legalComments: 'external',
    logLevel: 'warning',
    metafile: true,
  });
  return Object.keys(metafile.inputs);
}
