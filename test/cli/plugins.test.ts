import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { root, useCli } from './cli.ts';

const cli = useCli();
const write = (name: string, text: string) => writeFileSync(join(cli.cwd, name), text);

test('runchart.yaml gives a plugin its options', async () => {
  write('runchart.yaml', 'templates: [a.json]\ncatalogue: []\nplugins: [{ module: p.mjs, options: { word: Hi } }]');
  write(
    'p.mjs',
    `import { definePlugin, StepResult } from '${pathToFileURL(join(root, 'dist/bodies/plugin-api.js'))}';
     import { z } from '${pathToFileURL(join(root, 'node_modules/zod/index.js'))}';
     export default definePlugin({
       name: 'greeter',
       options: z.object({ word: z.string() }),
       open: (host, { word }) => ({ services: word }),
       bodies: (word) => ({ greet: { run: () => StepResult.ok({ mutatedState: { said: word() } }) } }),
     });`,
  );
  cli.file('a', [{ id: 'say', bodyKey: 'greet' }]);
  expect((await cli.json('run', 'a')).value.state).toEqual({ said: 'Hi' });
});

test('a module that exports no plugin is refused with its place in runchart.yaml', async () => {
  write('runchart.yaml', 'plugins:\n  - p.mjs\n');
  write('p.mjs', "export default { name: 'plain' };");
  const { code, stderr } = await cli.run('runs');
  expect([code, stderr]).toEqual([2, expect.stringContaining('runchart.yaml:2:5: error: p.mjs must have a plugin')]);
});
