// What happens to the files themselves: names, modes, links, limits and damage.
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createApp } from 'runchart';
import { expect, test } from 'vitest';
import { freshFolder, logText, pass, useEngine } from '../support/index.ts';
import { reader, sha256, stored } from './files.ts';

const host = useEngine({ limits: { artifactBytes: 100_000, artifactFiles: 120 } });

function folderWith(files) {
  const folder = freshFolder();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}
const pathsOf = async ({ id }, query = {}) => (await host.ws.listArtifacts(id, query)).items.map(({ path }) => path);

test('a program is restored with its mode, and runs', async () => {
  const cwd = freshFolder();
  const run = await host.run([
    {
      id: 'build',
      run: "mkdir dist; echo 'echo hello' >dist/app; chmod 4750 dist/app; ln -s app dist/alias",
      artifacts: ['dist/**'],
    },
    { id: 'use', after: 'build', cwd, restore: ['build'], run: 'dist/app; dist/alias', outputKey: 'said' },
  ]);
  expect([run.error, run.state.said, statSync(join(cwd, 'dist/app')).mode & 0o7777]).toEqual([
    null,
    'hello\nhello',
    0o750,
  ]);
  const { items } = await host.ws.listArtifacts(run.id);
  expect(items[1]).toMatchObject({ stepId: 'build', path: 'dist/app', bytes: 11, sha256: sha256('echo hello\n') });
});

test('odd names and empty files come back as they were', async () => {
  const names = [
    '.hidden',
    '-rf',
    'a b/ü😀',
    'line\nbreak',
    '\nstart',
    'back\\slash',
    '"(x)|[y]*?',
    '__proto__',
    'n'.repeat(255),
  ];
  const files = { ...Object.fromEntries(names.map((name) => [name, name])), empty: '' };
  const cwd = freshFolder();
  const run = await host.run([
    pass('a', { cwd: folderWith(files), artifacts: ['**'] }),
    pass('b', { after: 'a', cwd, restore: ['a'] }),
  ]);
  expect(await pathsOf(run)).toEqual(Object.keys(files).sort());
  for (const [path, content] of Object.entries(files)) expect(readFileSync(join(cwd, path), 'utf8')).toBe(content);
});

test.each([
  [['*.js'], ['a.js']],
  [['./dist/'], ['dist/b (1).js', 'dist/c.map', 'dist/deep/d.js']],
  [['dist/*.{js,map}', '!**/*.map'], ['dist/b (1).js']],
  [
    ['**/*(1).js', '*/*/*'],
    ['dist/b (1).js', 'dist/deep/d.js'],
  ],
  [['.', '!dist'], ['a.js']],
])('the globs %j match %j', async (artifacts, paths) => {
  const cwd = folderWith({
    'a.js': '',
    'dist/b (1).js': '',
    'dist/c.map': '',
    'dist/deep/d.js': '',
    '.git/hooks/e.js': '',
  });
  expect(await pathsOf(await host.run([pass('a', { cwd, artifacts })]))).toEqual(paths);
});

test('a glob that matches nothing fails a step that had succeeded, and the others are stored', async () => {
  const run = await host.run([pass('a', { cwd: folderWith({ log: 'x' }), artifacts: ['log', 'dist/**'] })]);
  expect([run.error, await pathsOf(run)]).toEqual([expect.stringContaining('matches "dist/**"'), ['log']]);
});

test('the log names a folder that a wildcard matches without storing its files', async () => {
  const cwd = folderWith({ 'dist/a.js': '', 'dist/assets/b.css': '' });
  const run = await host.run([pass('a', { cwd, artifacts: ['dist/*'] })]);
  expect(await pathsOf(run)).toEqual(['dist/a.js']);
  expect(await logText(host.ws, run.id, 'a')).toContain('Left out of the artifacts: the folder "dist/assets".');
});

test('too many files or bytes fail the step, and a list has pages', async () => {
  const many = (count) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`f${100 + n}`, `${n % 7}`]));
  const runWith = (files) => host.run([pass('a', { cwd: folderWith(files), artifacts: ['*'], each: [1, 2] })]);
  expect((await runWith(many(121))).error).toContain('limits.artifactFiles');
  expect((await runWith({ a: 'x'.repeat(60_000), b: 'y'.repeat(60_000) })).error).toContain('limits.artifactBytes');
  const { id } = await runWith(many(120));
  const listed = [];
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const page = await host.ws.listArtifacts(id, { cursor, limit: 40 });
    listed.push(...page.items.map(({ address, path }) => `${address} ${path}`));
    cursor = page.nextCursor;
  }
  expect(listed).toEqual([0, 1].flatMap((item) => Object.keys(many(120)).map((path) => `a[${item}] ${path}`)));
});

test('no link leads out of the folder when files are stored', async () => {
  const outside = folderWith({ secret: 'x' });
  for (const [target, glob, error] of [
    [join(outside, 'secret'), '*', 'outside the folder'],
    [outside, 'link/*', 'No file in its folder matches'],
    ['.git/config', '*', 'files of the engine or of git'],
    ['.', '*', 'not to a regular file'],
    ['missing', '*', '"link" is a broken link'],
    ['link', '*', '"link" is a broken link'],
  ]) {
    const cwd = folderWith({ '.git/config': 'x' });
    symlinkSync(target, join(cwd, 'link'));
    const run = await host.run([pass('a', { cwd, artifacts: [glob] })]);
    expect([run.error, await pathsOf(run)]).toEqual([expect.stringContaining(error), []]);
  }
});

test('no link leads out of the folder when files are restored', async () => {
  const outside = folderWith({ file: 'mine' });
  const runWith = (link, target) => {
    const cwd = freshFolder();
    symlinkSync(target, join(cwd, link));
    const source = folderWith({ file: 'new', 'dist/deep/file': 'new' });
    return host.run([pass('a', { cwd: source, artifacts: ['**'] }), reader('use', ['a'], { after: 'a', cwd })]);
  };
  expect((await runWith('file', join(outside, 'file'))).state.use).toBe('dist/deep/file:new\nfile:new');
  expect((await runWith('dist', outside)).error).toContain('"dist", which is a link or a file');
  expect([readdirSync(outside), readFileSync(join(outside, 'file'), 'utf8')]).toEqual([['file'], 'mine']);
});

test("the engine's secrets are neither stored nor overwritten", async () => {
  const project = folderWith({ 'secrets/KEY': 'hidden', plain: 'x' });
  await host.restart({ secrets: { dir: join(project, 'secrets') } });
  expect(await pathsOf(await host.run([pass('a', { cwd: project, artifacts: ['**'] })]))).toEqual(['plain']);
  const forged = pass('a', { cwd: folderWith({ 'secrets/KEY': 'forged' }), artifacts: ['**'] });
  const run = await host.run([forged, pass('b', { after: 'a', cwd: project, restore: ['a'] })]);
  expect([run.error, readFileSync(join(project, 'secrets/KEY'), 'utf8')]).toEqual([
    expect.stringContaining('files of the engine'),
    'hidden',
  ]);
});

test('a damaged artifact is neither restored nor read', async () => {
  const cwd = freshFolder();
  const { id } = await host.runUntilIdle([
    pass('a', { cwd: folderWith({ file: 'right' }), artifacts: ['file'] }),
    { id: 'pause', after: 'a', ask: 'Go on?' },
    { id: 'use', after: 'pause', cwd, restore: ['a'], run: 'touch ran' },
  ]);
  const [artifact] = (await host.ws.listArtifacts(id)).items;
  const content = join(host.engine.home, 'artifacts', artifact.id.slice(0, 36), artifact.sha256);
  expect(existsSync(content)).toBe(true);
  writeFileSync(content, 'wrong');
  await host.ws.submit(id, 'pause', { decision: 'approved' });
  expect([(await host.ws.wait(id)).error, readdirSync(cwd)]).toEqual([
    expect.stringContaining('does not match its checksum'),
    [],
  ]);
  await expect(stored(host.ws, id)).rejects.toThrow('does not match its checksum');
});

test("a browser saves a download and never runs it, and only the artifact's own run gives it", async () => {
  const page = '<script>alert(1)</script>';
  const steps = [pass('a', { cwd: folderWith({ 'out/é "\'\n.html': page }), artifacts: ['out'] })];
  await host.engine.putTemplate({ id: 'download', steps });
  const [run, other] = await Promise.all(
    [1, 2].map(async () => host.engine.wait((await host.engine.start('download')).id)),
  );
  const app = createApp(host.engine, { token: 'test-token' });
  const get = (path, token = 'test-token') =>
    app.request(`/v1/runs/${path}`, { headers: { Authorization: `Bearer ${token}` } });
  const [{ id }] = (await (await get(`${run.id}/artifacts`)).json()).items;
  const response = await get(`${run.id}/artifacts/${id}`);
  expect(await response.text()).toBe(page);
  expect(Object.fromEntries(response.headers)).toMatchObject({
    'content-type': 'application/octet-stream',
    'content-disposition': "attachment; filename*=UTF-8''%C3%A9%20%22%27%0A.html",
    'content-security-policy': "sandbox; default-src 'none'",
    'x-content-type-options': 'nosniff',
  });
  const refused = [
    get(`${other.id}/artifacts/${id}`),
    get(`${run.id}/artifacts/x`),
    get(`${run.id}/artifacts/${id}`, 'wrong'),
  ];
  expect((await Promise.all(refused)).map(({ status }) => status)).toEqual([404, 404, 401]);
});
