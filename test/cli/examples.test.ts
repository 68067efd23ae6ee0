import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { main, root, useCli } from './cli.ts';

const cli = useCli();
const example = (name) => join(root, 'docs/examples', name);

test('repo-report is right about a repository that is empty, clean or changed', async () => {
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
      cwd: cli.cwd,
      env: { PATH: process.env.PATH },
      encoding: 'utf8',
    });
  const write = (name, content) => writeFileSync(join(cli.cwd, name), content);
  const name = basename(cli.cwd);
  git('init', '--quiet', '--initial-branch=main');
  const empty = await cli.json('run', example('repo-report.yaml'));
  expect(empty.value.state).toMatchObject({ commits: 0, files: 0, lines: 0, uncommitted: 0 });

  mkdirSync(join(cli.cwd, 'src'));
  write('src/a: b.txt', 'one\n\nthree');
  write('two\nlines.md', 'four\n');
  write('image.bin', Buffer.from([0, 10, 10]));
  git('add', '.');
  git('commit', '--quiet', '-m', 'First');
  git('commit', '--quiet', '--allow-empty', '-m', 'Say "$(hello)"');
  const clean = await cli.paste(`cd src && runchart run '${example('repo-report.yaml')}'`);
  expect(clean.stdout).toContain(`${name}: 2 commits, 3 tracked files, 4 lines of text`);
  expect(clean.stdout).toContain(`${git('rev-parse', '--short', 'HEAD').trim()} Say "$(hello)"`);

  write('new.txt', 'untracked\n');
  const { value: changed } = await cli.json('run', example('repo-report.yaml'));
  expect(changed.state).toMatchObject({ files: 3, uncommitted: 1, first_changes: '?? new.txt' });
  expect(changed.steps.find(({ id }) => id === 'last-commit').status).toBe('skipped');
  expect(changed.state.report).toContain('?? new.txt');
});

test('approval waits at its gate, and takes the route of the answer', async () => {
  await cli.share();
  for (const [answer, outcome] of [
    [['approve'], 'Published: Release 2.0'],
    [['reject', '--reason', 'not approved'], 'Shelved: Release 2.0. not approved'],
  ]) {
    const { code, value, stderr } = await cli.json('run', example('approval.yaml'), '-i', 'version=2.0');
    expect([code, stderr]).toEqual([3, expect.stringContaining('Publish "Release 2.0"?')]);
    expect((await cli.json(...answer, value.id, 'review')).value.state.outcome).toBe(outcome);
  }
});

test('--help loads no package but commander', async () => {
  const hooks = `export function resolve(name, context, next) {
    if (!/^(\\.|node:|file:|commander$)/.test(name)) throw new Error('loaded ' + name);
    return next(name, context);
  }`;
  const asUrl = (code) => `data:text/javascript,${encodeURIComponent(code)}`;
  const register = `import { register } from 'node:module'; register(${JSON.stringify(asUrl(hooks))});`;
  const help = await cli.launch(process.execPath, ['--import', asUrl(register), main, '--help']).ended;
  expect(help).toMatchObject({ code: 0, stdout: expect.stringContaining('Usage: runchart') });
});
