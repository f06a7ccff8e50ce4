import { rollup } from 'rollup';
import { dts } from 'rollup-plugin-dts';
import ts from 'typescript';
import { LIBRARIES, ROOT } from './entries.ts';

/** Writes each library's types with the workspace packages that they mention rolled in. */
export async function writeDeclarations(outdir: string): Promise<void> {
  // Unless told, the plugin resolves imports in a way that ignores `exports` in package.json.
  const compilerOptions = {
    module: ts.ModuleKind.ESNext,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
    // Otherwise a package is compiled again for each path that leads to it.
    preserveSymlinks: false,
    stripInternal: true,
  };
  await using types = await rollup({
    input: LIBRARIES,
    external: /^node:/,
    plugins: [dts({ tsconfig: `${ROOT}tsconfig.json`, compilerOptions, respectExternal: true })],
    onwarn(warning, warn) {
      if (warning.code === 'UNRESOLVED_IMPORT') throw new Error(warning.message);
      warn(warning);
    },
  });
  // TypeScript's node16 setting lets CommonJS code import only types that are marked as CommonJS too.
  for (const extension of ['d.ts', 'd.cts']) {
    await types.write({
      dir: outdir,
      entryFileNames: `[name].${extension}`,
      chunkFileNames: `types-[hash].${extension}`,
      banner: '/// <reference lib="es2022.error" />\n/// <reference lib="esnext.disposable" />',
      plugins: [{ name: 'optional-node-types', renderChunk: withOptionalNodeTypes }],
    });
  }
}

/** A program for a browser has no types for Node's modules, and must compile all the same. */
function withOptionalNodeTypes(code: string): string {
  return code.replace(/^import .* from 'node:.*$/gm, '// @ts-ignore\n$&');
}
