import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { findWeed, noWeed } from './test/artifacts/seaweed.js';
import { findChromium } from './test/console/chromium.ts';
import { findNginx, noNginx } from './test/sign-in/nginx.ts';
import { findPostgres } from './test/support/postgres.ts';
import { findTemporal, noTemporal } from './test/workers/programs.ts';

const everyTest = ['test/**/*.test.ts'];
const installed = ['**/node_modules/**'];
/** These need no database, or spawn the command, which brings its own. */
const runOnce = ['test/{templates,cli,chaos,bench}/**/*.test.ts', 'test/**/*.once.test.ts'];
/** These replace a module, to plant faults. */
const mocking = ['test/actors/paths.once.test.ts'];
/** These are slow, and are not about storage. Where there is a server they run on it alone, unless both are asked for. */
const slow = [
  'test/agents/{harnesses,interfaces,model,settings,steps}.test.ts',
  'test/bodies/shell.test.ts',
  'test/catalogue/templates.test.ts',
  'test/check/*.test.ts',
  'test/code/languages.test.ts',
  'test/console/*.test.ts',
  'test/engine/{control,failure,planner,results,scheduling}.test.ts',
  'test/github/comment.test.ts',
  'test/http/{access,bad-input,document,requests}.test.ts',
  'test/operation/traces.test.ts',
  'test/records/diarize.test.ts',
  'test/sandbox/*.test.ts',
  'test/sign-in/host.test.ts',
  'test/spaces/{contents,refs,worktrees}.test.ts',
  'test/triggers/webhooks.test.ts',
];

const hasPostgres = findPostgres() !== undefined;
if (!hasPostgres && process.env.RUNCHART_TEST_REQUIRE_POSTGRES === '1') {
  throw new Error('RUNCHART_TEST_REQUIRE_POSTGRES is 1, but initdb is not in /usr/lib/postgresql/*/bin or on the PATH');
}
if (!findChromium() && process.env.RUNCHART_TEST_REQUIRE_BROWSER === '1') {
  throw new Error('RUNCHART_TEST_REQUIRE_BROWSER is 1, but chromium is not on the PATH');
}
if (!findNginx() && process.env.RUNCHART_TEST_REQUIRE_BROWSER === '1') {
  throw new Error(`RUNCHART_TEST_REQUIRE_BROWSER is 1, but ${noNginx}`);
}
if (!findWeed() && process.env.RUNCHART_TEST_REQUIRE_WORKERS === '1') {
  throw new Error(`RUNCHART_TEST_REQUIRE_WORKERS is 1, but ${noWeed}`);
}
if (!findTemporal() && process.env.RUNCHART_TEST_REQUIRE_WORKERS === '1') {
  throw new Error(`RUNCHART_TEST_REQUIRE_WORKERS is 1, but ${noTemporal}`);
}
const leftToPostgres = hasPostgres && process.env.RUNCHART_TEST_BOTH !== '1' ? slow : [];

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
      { find: /^runchart\/plugin$/, replacement: fileURLToPath(new URL('bodies/plugin-api.ts', import.meta.url)) },
      { find: /^runchart\/testing$/, replacement: fileURLToPath(new URL('api/testing/index.ts', import.meta.url)) },
    ],
  },
  test: {
    maxWorkers: 3,
    // Loading the source again for each file would take a third of the time.
    isolate: false,
    // Transformed files are kept on disk, for the other projects and for the next run.
    experimental: { fsModuleCache: true },
    unstubEnvs: true,
    restoreMocks: true,
    // Optimising the embedded database's WebAssembly in every worker takes longer than it saves, as do small collections.
    execArgv: [
      '--wasm-tiering-budget=2000000000',
      '--wasm-lazy-validation',
      '--min-semi-space-size=32',
      '--max-semi-space-size=32',
      '--single-threaded-gc',
    ],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    projects: [
      { extends: true, test: { name: 'once', include: runOnce, exclude: [...installed, ...mocking] } },
      { extends: true, test: { name: 'isolated', include: mocking, isolate: true } },
      {
        extends: true,
        test: {
          name: 'embedded',
          include: everyTest,
          exclude: [...installed, ...runOnce, ...leftToPostgres, '**/*.postgres.test.ts'],
          globalSetup: 'test/support/left-out.ts',
        },
      },
      ...(hasPostgres ? [postgresProject] : []),
    ],
  },
});
