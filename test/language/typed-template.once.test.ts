import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';

test('the compiler takes a right template and types its run, and refuses each mistake', () => {
  const flags = ['--ignoreConfig', '--noEmit', '--strict', '--skipLibCheck', '--module', 'nodenext', '--types', 'node'];
  const checked = spawnSync('node_modules/.bin/tsc', [...flags, 'test/language/typed-template.ts'], {
    encoding: 'utf8',
  });
  expect([checked.stdout, checked.status]).toEqual(['', 0]);
});
