import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { findPostgres } from './test/support/postgres.ts';

const everyTest = ['test/**/*.test.ts'];
const installed = ['**/node_modules/**'];
/** These need no database, or spawn the command, which brings its own. */
const runOnce = ['test/{templates,cli,chaos,bench}/**/*.test.ts', 'test/**/*.once.test.ts'];
/** These replace a module, to plant faults. */
const mocking = ['test/actors/paths.once.test.ts'];

const hasPostgres = findPostgres() !== undefined;
if (!hasPostgres && process.env.RUNCHART_TEST_REQUIRE_POSTGRES === '1') {
  throw new Error('RUNCHART_TEST_REQUIRE_POSTGRES is 1, but initdb is not in /usr/lib/postgresql/*/bin or on the PATH');
}

const postgresProject = {
  extends: true as const,
  test: {
    name: 'postgres',
    include: everyTest,
    exclude: [...installed, ...runOnce, '**/*.embedded.test.ts'],
    globalSetup: 'test/support/postgres-setup.ts',
  },
};

export default defineConfig({
  resolve: {
    alias: [
      { find: /^runchart$/, replacement: fileURLToPath(new URL('api/index.ts', import.meta.url)) },
      { find: /^runchart\/testing$/, replacement: fileURLToPath(new URL('api/testing/index.ts', import.meta.url)) },
    ],
  },
  test: {
    maxWorkers: 3,
    // Loading the source again for each file would take a third of the time.
    isolate: false,
    unstubEnvs: true,
    restoreMocks: true,
    // Optimising the embedded database's WebAssembly in every worker takes longer than it saves.
    execArgv: ['--wasm-tiering-budget=2000000000'],
    testTimeout: 60_000,
    hookTimeout: 120_000,
    projects: [
      { extends: true, test: { name: 'once', include: runOnce, exclude: [...installed, ...mocking] } },
      { extends: true, test: { name: 'isolated', include: mocking, isolate: true } },
      {
        extends: true,
        test: {
          name: 'embedded',
          include: everyTest,
          exclude: [...installed, ...runOnce, '**/*.postgres.test.ts'],
          globalSetup: hasPostgres ? [] : 'test/support/postgres-notice.ts',
        },
      },
      ...(hasPostgres ? [postgresProject] : []),
    ],
  },
});
