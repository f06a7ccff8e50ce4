import { build } from 'esbuild';
import { ROOT } from './entries.ts';

const SOURCE = `${ROOT}packages/console/src`;

/** Writes the files that a broker serves as its console, and resolves to the source files that went into them. */
export async function bundleConsole(outdir: string): Promise<string[]> {
  const { metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: {
      index: `${SOURCE}/index.html`,
      icon: `${SOURCE}/icon.svg`,
      script: `${SOURCE}/main.tsx`,
      style: `${SOURCE}/styles/index.css`,
    },
    outdir,
    assetNames: 'font',
    loader: { '.html': 'copy', '.svg': 'copy', '.woff2': 'file' },
    bundle: true,
    format: 'esm',
    target: ['chrome123', 'firefox124', 'safari17.5'],
    jsx: 'automatic',
    jsxImportSource: 'preact',
    minify: true,
    legalComments: 'none',
    logLevel: 'warning',
    metafile: true,
  });
  return Object.keys(metafile.inputs);
}
