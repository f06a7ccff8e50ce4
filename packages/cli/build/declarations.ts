import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Plugin, rollup } from 'rollup';
import { dts } from 'rollup-plugin-dts';
import ts from 'typescript';
import { declareContract } from './contract-types.ts';
import { LIBRARIES, ROOT } from './entries.ts';

const CONTRACT_INDEX = join(ROOT, 'packages/protocol/src/http/index.ts');

/** Writes each library's types with the workspace packages that they mention rolled in. */
export async function writeDeclarations(outdir: string): Promise<void> {
  // By default the plugin resolves imports in a way that ignores `exports` in package.json.
  const compilerOptions = {
    module: ts.ModuleKind.ESNext,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
    // With symbolic links preserved, a package would be compiled again for each path that leads to it.
    preserveSymlinks: false,
    stripInternal: true,
  };
  const contractFile = join(outdir, 'contract.d.ts');
  await mkdir(outdir, { recursive: true });
  await writeFile(contractFile, declareContract());
  await using types = await rollup({
    input: LIBRARIES,
    external: /^node:/,
    plugins: [
      plainContract(contractFile),
      dts({ tsconfig: `${ROOT}tsconfig.json`, compilerOptions, respectExternal: true }),
    ],
    onwarn(warning, warn) {
      if (warning.code === 'UNRESOLVED_IMPORT') throw new Error(warning.message);
      warn(warning);
    },
  });
  await rm(contractFile);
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

/** Puts the file of plain declarations in the place of the HTTP contract, so that no published type needs TypeBox. */
function plainContract(file: string): Plugin {
  return {
    name: 'plain-contract',
    async resolveId(source, importer) {
      if (source === 'typebox') throw new Error(`${importer} would put TypeBox into the published types.`);
      const resolved = await this.resolve(source, importer);
      return resolved?.id === CONTRACT_INDEX ? file : resolved;
    },
  };
}

/** A program for a browser has no types for Node's modules, and must compile all the same. */
function withOptionalNodeTypes(code: string): string {
  return code.replace(/^import .* from 'node:.*$/gm, '// @ts-ignore\n$&');
}
