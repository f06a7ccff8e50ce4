import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const timeouts = { testTimeout: 60_000, hookTimeout: 60_000 };

/** These need a package registry or Docker, so each runs only under `--mode <name>`. */
const ON_REQUEST: Record<string, string> = {
  packaging: 'test/packaging/**/*.test.ts',
  compose: 'test/compose/**/*.test.ts',
  interop: 'test/interop/**/*.test.ts',
};

export default defineConfig(({ mode }) => {
  const requested = ON_REQUEST[mode];
  const globalSetup = 'packages/cli/build/bundle-for-tests.ts';
  if (requested) {
    // Each interop file runs a cluster and several JVMs.
    const interop = mode === 'interop' && { globalSetup, fileParallelism: false, testTimeout: 180_000 };
    return { test: { include: [requested], testTimeout: 600_000, hookTimeout: 600_000, ...interop } };
  }
  return {
    test: {
      // The tests wait for their processes as much as they compute, so no core is kept free.
      maxWorkers: Math.min(8, availableParallelism() + 1),
      projects: [
        { test: { name: 'unit', include: ['packages/*/test/**/*.test.ts'], ...timeouts } },
        {
          test: {
            name: 'system',
            include: ['test/**/*.test.ts'],
            exclude: ['**/node_modules/**', ...Object.values(ON_REQUEST)],
            globalSetup,
            ...timeouts,
          },
        },
      ],
    },
  };
});
