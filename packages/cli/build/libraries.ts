import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type BuildOptions, build } from 'esbuild';
import { LIBRARIES, ROOT } from './entries.ts';

/** The globals that Jest's fake timers replace, or that its jsdom environment lacks or has its own kind of. */
const REAL_GLOBALS = `setTimeout, clearTimeout, setInterval, clearInterval, setImmediate, clearImmediate, queueMicrotask,
  performance, Date, crypto, structuredClone, TextDecoder, TextEncoder, Uint8Array, ArrayBuffer, URL, URLSearchParams,
  AbortController, AbortSignal, Event, EventTarget, DOMException, Blob, File, MessageChannel, MessagePort, ReadableStream`;

/** The libraries talk to real brokers, so they need Node's own clock, classes and loader whatever a test's sandbox has. */
const OUT_OF_SANDBOX = `
const __real = require('node:vm').runInThisContext('globalThis');
const { ${REAL_GLOBALS} } = __real;
require = __real.process.getBuiltinModule('node:module').createRequire(__filename);
const process = Object.create(globalThis.process, { nextTick: { value: __real.process.nextTick } });
Symbol.dispose ??= __real.Symbol.dispose;
Symbol.asyncDispose ??= __real.Symbol.asyncDispose;`;

/**
 * Builds the libraries for loaders that cannot `require` an ES module, such as Jest's. The libraries share one
 * file, and so one `HighwaterError` class, but each is evaluated only when it is required. `options` must be for
 * CommonJS.
 */
export async function bundleForRequire({
  outdir,
  ...options
}: BuildOptions & { outdir: string }): Promise<void> {
  const entries = Object.entries(LIBRARIES);
  const contents = entries
    .map(([name, path]) => `exports.${name} = () => require(${JSON.stringify(path)});`)
    .join('\n');
  const banner = { js: options.banner?.js + OUT_OF_SANDBOX };
  await build({
    ...options,
    banner,
    stdin: { contents, resolveDir: ROOT },
    outfile: join(outdir, 'libraries.cjs'),
  });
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
    // On this platform, importing one of Node's modules fails the build.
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
