import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const timeouts = { testTimeout: 60_000, hookTimeout: 60_000 };

const IN_PROCESS = ['packages/*/test/**/*.test.ts', 'test/{scenarios,history}/*.test.ts'];

/** These are slow, or need a package registry, Docker or a browser, so each runs only under `--mode <name>`. */
const ON_REQUEST: Record<string, string> = {
  commands: 'test/commands/**/*.test.ts',
  packaging: 'test/packaging/**/*.test.ts',
  browser: 'test/browser/**/*.test.ts',
  compose: 'test/compose/**/*.test.ts',
  interop: 'test/interop/**/*.test.ts',
  upgrade: 'test/upgrade/**/*.test.ts',
};

export default defineConfig(({ mode }) => {
  const requested = ON_REQUEST[mode];
  const globalSetup = 'packages/cli/build/bundle-for-tests.ts';
  // The tests wait for their processes as much as they compute, so no core is kept free.
  const maxWorkers = Math.min(8, availableParallelism() + 1);
  if (mode === 'commands') return { test: { include: [requested], globalSetup, maxWorkers, ...timeouts } };
  if (mode === 'upgrade') {
    // The older release is built already, and Node loads it as it is.
    const server = { deps: { external: [/highwater-peers/] } };
    const setups = [globalSetup, 'test/upgrade/old-release.ts'];
    return {
      test: {
        include: [requested],
        globalSetup: setups,
        server,
        maxWorkers,
        ...timeouts,
        testTimeout: 180_000,
      },
    };
  }
  if (requested) {
    // Each interop file runs a cluster and several JVMs.
    const interop = mode === 'interop' && { globalSetup, fileParallelism: false, testTimeout: 180_000 };
    const browser = mode === 'browser' && { globalSetup, fileParallelism: false, testTimeout: 180_000 };
    return {
      test: { include: [requested], testTimeout: 600_000, hookTimeout: 600_000, ...interop, ...browser },
    };
  }
  return {
    test: {
      maxWorkers,
      projects: [
        // These share workers, since loading the services anew for each file takes as long as running it.
        { test: { name: 'unit', include: IN_PROCESS, isolate: false, ...timeouts } },
        {
          test: {
            name: 'system',
            include: ['test/**/*.test.ts'],
            exclude: ['**/node_modules/**', ...IN_PROCESS, ...Object.values(ON_REQUEST)],
            globalSetup,
            ...timeouts,
          },
        },
      ],
    },
  };
});
