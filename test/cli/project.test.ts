import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { until } from '../support/index.ts';
import { root, useCli } from './cli.ts';

const cli = useCli();
const inProject = (name: string) => join(cli.cwd, name);
const saying = (id: string, word: string) =>
  `id: ${id}\nsteps:\n  - { id: say, script: echo ${word}, outputKey: said }\n`;

function write(name: string, text: string) {
  mkdirSync(dirname(inProject(name)), { recursive: true });
  writeFileSync(inProject(name), text);
}

test('init makes a project that runs, and overwrites nothing', async () => {
  write('.gitignore', 'dist');
  expect((await cli.json('init')).value.files).toEqual([
    'runchart.yaml',
    'pipelines/hello.yaml',
    'schemas/runchart-template.json',
    'schemas/runchart-project.json',
    '.gitignore',
  ]);
  expect(readFileSync(inProject('.gitignore'), 'utf8')).toBe('dist\n.runchart/\n');
  expect((await cli.json('run', 'hello', '-i', 'name=you')).value.state.shouted).toBe('HELLO, YOU');
  expect(await cli.run('init')).toMatchObject({ code: 2, stderr: expect.stringContaining('already has') });
});

test('the schemas that init points to take every example and built-in template, and refuse mistakes', async () => {
  await cli.run('init');
  const read = (file) => parse(readFileSync(file, 'utf8'));
  const validatorOf = (file) => {
    const [, schema] = readFileSync(inProject(file), 'utf8').match(/^# yaml-language-server: \$schema=(.*)/);
    const validate = new Ajv({ strict: false, logger: false }).compile(read(join(dirname(inProject(file)), schema)));
    return (value) => (validate(value) ? [] : validate.errors.map((error) => error.instancePath));
  };
  const [template, project] = ['pipelines/hello.yaml', 'runchart.yaml'].map(validatorOf);

  const files = ['docs', 'bodies'].flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true }).map((name) => join(root, folder, name)),
  );
  for (const file of [inProject('pipelines/hello.yaml'), ...files.filter((name) => name.endsWith('.yaml'))]) {
    expect((file.endsWith('runchart.yaml') ? project : template)(read(file)), file).toEqual([]);
  }
  const withStep = (step) => template({ id: 't', steps: [{ id: 'a', ...step }] });
  expect(withStep({ bodyKey: 'my.own', extras: { parse: 'xml' } })).toEqual([]);
  expect(withStep({ scirpt: 'true' })).toContain('/steps/0');
  expect(withStep({ script: 'true', extras: { parse: 'xml' } })).toContain('/steps/0/extras/parse');
  expect(withStep({ bodyKey: 'flow.sleep', config: { extras: { durationMs: [] } } })).toContain(
    '/steps/0/config/extras/durationMs',
  );
  expect(withStep({ bodyKey: 'pipeline.condition', extras: { predicate: { type: 'not', of: 1 } } })).toContain(
    '/steps/0/extras/predicate/of',
  );
  expect(
    project({ ...read(inProject('runchart.yaml')), agents: [{ id: 'a', harness: { type: 'external' } }] }),
  ).toEqual([]);
  expect(project({ concurrency: 'many' })).toEqual(['/concurrency']);
});

test('a file with a byte-order mark and CRLF gives templates, bodies and engine options', async () => {
  write(
    'runchart.yaml',
    '\uFEFFtemplates: [a.json]\r\nbodies:\r\n  - "my #1/bodies.mjs"\r\nlimits: { outputBytes: 99 }\r\n',
  );
  write(
    'my #1/bodies.mjs',
    `import { StepResult } from '${pathToFileURL(join(root, 'dist/api/index.js'))}';
     export default { 'my.greet': () => StepResult.ok({ mutatedState: { hello: 'there' } }) };`,
  );
  cli.file('a', [
    { id: 'greet', bodyKey: 'my.greet' },
    { id: 'long', after: 'greet', script: 'seq 100', outputKey: 'numbers' },
  ]);
  const { value } = await cli.json('run', 'a');
  expect(value.state.hello).toBe('there');
  expect(value.error).toContain('99 bytes');
});

test('every mistake in runchart.yaml is told with its line and column', async () => {
  write('runchart.yaml', 'template: [a]\nconcurrency: many\nlimits:\n  steps: 0\n');
  const { code, stderr } = await cli.run('runs');
  expect(code).toBe(2);
  expect(stderr).toMatch(/^runchart.yaml:1:1: error: template is not a field. Did you mean "templates"/);
  expect(stderr).toMatch(/^runchart.yaml:2:14: error: concurrency must be a number/m);
  expect(stderr).toMatch(/^runchart.yaml:4:10: error: limits.steps must be more than 0/m);
});

test.each([
  ['throw new Error("no config")', 'b.mjs cannot be loaded: no config'],
  ['export const a = 1', 'b.mjs must have a default export'],
  ['export default { a: 1 }', 'b.mjs exports "a", which is neither'],
])('a body module that says %s is refused', async (source, message) => {
  write('runchart.yaml', 'bodies:\n  - b.mjs\n');
  write('b.mjs', source);
  const { code, stderr } = await cli.run('runs');
  expect([code, stderr]).toEqual([2, expect.stringContaining(`runchart.yaml:2:5: error: ${message}`)]);
});

test('under serve, templates follow their files, and the last good version stays', async () => {
  write('runchart.yaml', 'templates: [pipelines, later]\nenable: [off]\n');
  write('pipelines/one.yaml', saying('one', 'first'));
  write('pipelines/off.yaml', `${saying('off', 'on')}isEnabled: false\n`);
  const server = cli.start(['serve', '--port', '0', '-w', 'live'], { RUNCHART_TOKEN: 't' });
  const url = await server.prints(/Listening on (\S+)/);
  const saved = async (id: string) => {
    const headers = { Authorization: 'Bearer t', 'X-Workspace': 'live' };
    return (await fetch(`${url}/v1/templates/${id}`, { headers })).text();
  };
  const says = (id: string, word: string) => until(async () => (await saved(id)).includes(`echo ${word}`));
  expect(await saved('one')).toContain('echo first');
  expect(JSON.parse(await saved('off')).isEnabled).toBe(true);
  await server.prints(/later does not exist/);

  write('pipelines/one.yaml', saying('one', 'second'));
  write('later/deep/two.yml', saying('two', 'added'));
  await Promise.all([says('one', 'second'), says('two', 'added')]);

  write('pipelines/.one.yaml', saying('one', 'renamed'));
  renameSync(inProject('pipelines/.one.yaml'), inProject('pipelines/one.yaml'));
  write('pipelines/copy.yaml', saying('two', 'rival'));
  await Promise.all([says('one', 'renamed'), server.prints(/two.yml already has the id/)]);
  expect(await saved('two')).toContain('echo added');

  write('pipelines/one.yaml', 'id: one\nsteps:\n  - { id: say, after: nothing, script: "true" }\n');
  rmSync(inProject('later/deep/two.yml'));
  await Promise.all([server.prints(/"line":3.*one.yaml has an error/), says('two', 'rival')]);
  expect(JSON.parse(await saved('one')).version).toBe(3);

  const stale = await cli.run('run', 'one', '-w', 'live');
  expect([stale.code, stale.stderr]).toEqual([2, expect.stringMatching(/pipelines\/one.yaml:3:\d+: error/)]);

  write('pipelines/one.yaml', saying('one', 'mended'));
  await says('one', 'mended');

  expect((await cli.run('templates', 'disable', 'one', '-w', 'live')).stdout).toBe('one is disabled\n');
  expect((await cli.run('templates', 'list', '-w', 'live')).stdout).toMatch(/^one +4 +disabled +one$/m);
  write('pipelines/one.yaml', (await cli.run('templates', 'export', 'one', '-w', 'live')).stdout);
  expect((await cli.json('templates', 'enable', 'one', '-w', 'live')).value).toMatchObject({
    isEnabled: true,
    version: 4,
  });

  write('copy.yaml', saying('one', 'copied'));
  const local = await cli.run('run', 'copy.yaml', '-w', 'live');
  expect(local.stderr).toMatch(
    /warning: copy.yaml has replaced "one", which comes from pipelines\/one.yaml.\n.*version 5/,
  );
  write('copy.yaml', saying('one', 'remote'));
  const remote = await cli.start(['run', 'copy.yaml', '-w', 'live'], { RUNCHART_URL: url, RUNCHART_TOKEN: 't' }).ended;
  expect(remote.stderr).toMatch(/version 6.*\n.*touch pipelines\/one.yaml on the server/);

  write('runchart.yaml', 'templates: [pipelines]\n');
  await server.prints(/runchart.yaml has changed. Restart/);
});
