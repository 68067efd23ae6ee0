import { cpSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { main, root, useCli } from './cli.ts';

const cli = useCli();
const write = (name: string, text: string) => writeFileSync(join(cli.cwd, name), text);
const isBundled = readFileSync(main, 'utf8').includes('command.cjs');

test("a project's own modules share their classes with the command", async () => {
  mkdirSync(join(cli.cwd, 'node_modules'));
  symlinkSync(root, join(cli.cwd, 'node_modules/runchart'));
  write('runchart.yaml', '\uFEFF"plugins":\r\n  - ./plugin.mjs\r\n');
  write(
    'plugin.mjs',
    `import { RunchartError } from 'runchart';
    import { definePlugin, StepResult } from 'runchart/plugin';
    export default definePlugin({
      name: 'probe',
      open: (host) => ({ services: { host } }),
      bodies: (services) => ({
        probe: async (ctx) => {
          const error = await services().host.startRun(ctx.workspaceId, 'missing', {}).catch((error) => error);
          return StepResult.ok({ mutatedState: { seen: [error.code, error instanceof RunchartError] } });
        },
      }),
    });`,
  );
  const { value } = await cli.json('run', cli.file('probe', [{ id: 'a', bodyKey: 'probe' }]));
  expect([value.error, value.state.seen]).toEqual([null, ['not-found', true]]);
});

// A build with tsc alone has no bundle.
describe.runIf(isBundled)('the bundle', () => {
  test('gives stack traces that name lines of the source', async () => {
    write('trace.cjs', "process.stdout.write = () => require('fs').writeSync(2, new Error('here').stack);");
    const file = cli.file('t', [{ id: 'a', run: 'true' }]);
    const { stderr } = await cli.launch(process.execPath, ['--require', './trace.cjs', main, 'check', file]).ended;
    const line = Number(/at check\w* \(api\/cli\/commands\/check\.ts:(\d+):\d+\)/.exec(stderr)?.[1]);
    const source = readFileSync(join(root, 'api/cli/commands/check.ts'), 'utf8').split('\n');
    expect(source[line - 1], stderr).toContain("paint('green', 'ok')");
  });

  test('keeps a cache of its code that V8 accepts, and replaces one that is damaged', async () => {
    const folder = join(cli.cwd, 'dist/api/cli/bundle');
    cpSync(main, join(cli.cwd, 'dist/api/cli/main.js'));
    cpSync(join(root, 'dist/api/cli/bundle/command.cjs'), join(folder, 'command.cjs'));
    for (const name of ['bodies', 'db', 'node_modules']) symlinkSync(join(root, name), join(cli.cwd, name));
    cpSync(join(root, 'package.json'), join(cli.cwd, 'package.json'));
    const runAndFindCache = async () => {
      // This command opens the embedded database, for which it changes V8's flags.
      expect(await cli.launch(process.execPath, ['dist/api/cli/main.js', 'runs']).ended).toMatchObject({ code: 0 });
      const caches = readdirSync(folder).filter((name) => name !== 'command.cjs');
      expect(caches).toEqual([expect.stringMatching(/\.cache$/)]);
      const path = join(folder, caches[0]);
      const { ino, size } = statSync(path);
      return { path, ino, size };
    };

    const first = await runAndFindCache();
    expect(await runAndFindCache()).toEqual(first);
    writeFileSync(first.path, readFileSync(first.path).subarray(0, 1000));
    expect((await runAndFindCache()).size).toBeGreaterThan(1000);
  });
});
