import { copyFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { type BuildOptions, build } from 'esbuild';
import manifest from '../../../package.json' with { type: 'json' };
import { bundleConsole } from './console.ts';
import { COMMAND, LAUNCHER, LIBRARIES, ROOT, SCHEMA_WORKER, SINGLE_PROCESS } from './entries.ts';
import { bundleForRequire, bundleWebClient } from './libraries.ts';
import { noticesFor } from './notices.ts';

// Bundled CommonJS code still calls `require` for Node's own modules. This definition needs no `import.meta`, so it
// still works after a user has bundled the client again, in either module format.
const REQUIRE = 'const require = process.getBuiltinModule;';

/** Fastify requires these only for schemas and for `inject`, which no service uses. Each start would still parse them. */
const UNUSED_BY_FASTIFY = [
  '@fastify/ajv-compiler',
  '@fastify/fast-json-stringify-compiler',
  'light-my-request',
];

export const NODE_BUNDLE = {
  absWorkingDir: ROOT,
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  // Native addons cannot be bundled. They are the published package's only dependencies.
  external: Object.keys(manifest.dependencies),
  banner: { js: REQUIRE },
  logLevel: 'warning',
} satisfies BuildOptions;

const AS_COMMONJS = {
  outExtension: { '.js': '.cjs' },
  format: 'cjs',
  // Neither Jest nor a script that is made from a code cache has `import()`.
  supported: { 'dynamic-import': false },
  define: { 'import.meta.url': '__fileUrl' },
  banner: { js: `'use strict'; const __fileUrl = require('node:url').pathToFileURL(__filename).href;` },
} satisfies BuildOptions;

/**
 * Builds the published package into `outdir`. The code is split at each dynamic import, so that a process loads
 * only its own part.
 */
export async function bundle(outdir: string): Promise<void> {
  const options = {
    ...NODE_BUNDLE,
    outdir,
    external: [...NODE_BUNDLE.external, ...UNUSED_BY_FASTIFY],
    conditions: ['bundle'],
    // Comments and white space are stripped, because every process keeps its source in memory, at twice the size if
    // one character is not ASCII. Names are kept for stack traces.
    minifyWhitespace: true,
    lineLimit: 160,
    legalComments: 'external',
  } satisfies BuildOptions;
  const programs = build({
    ...options,
    entryPoints: { ...COMMAND, ...LIBRARIES, ...SCHEMA_WORKER },
    splitting: true,
    metafile: true,
  });
  const [{ metafile }, consoleInputs, webInputs] = await Promise.all([
    programs,
    bundleConsole(join(outdir, 'console')),
    bundleWebClient(outdir),
    build({ ...options, ...AS_COMMONJS, entryPoints: SINGLE_PROCESS }),
    bundleForRequire({ ...options, ...AS_COMMONJS }),
  ]);
  await copyFile(LAUNCHER, join(outdir, basename(LAUNCHER)));
  const notices = noticesFor([...Object.keys(metafile.inputs), ...consoleInputs, ...webInputs]);
  await writeFile(join(outdir, 'THIRD-PARTY-NOTICES.txt'), notices);
}
