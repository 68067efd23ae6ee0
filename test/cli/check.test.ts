import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { compile } from 'runchart';
import { expect, test } from 'vitest';
import { createMachine } from 'xstate';
import { root, useCli } from './cli.ts';

const cli = useCli();
const example = (name) => join(root, 'docs/examples', name);
const write = (name, text) => writeFileSync(join(cli.cwd, name), text);

test('check exits with 0, 1 or 2 for the worst of its files, and opens no database', async () => {
  const typo = cli.file('typo', [{ id: 'a', script: 'echo {{nothing}}' }]);
  const clean = await cli.start(['check', example('approval.yaml'), example('repo-report.yaml')], {
    RUNCHART_HOME: 'home',
  }).ended;
  expect(clean).toMatchObject({ code: 0, stdout: expect.stringContaining('approval.yaml: ok') });
  expect(existsSync(join(cli.cwd, 'home'))).toBe(false);
  expect(await cli.run('check', typo)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^typo.json:1:\d+: warning: .*\[missing-key]/),
  });
  expect(await cli.json('check', 'absent.yaml', typo)).toMatchObject({
    code: 2,
    value: {
      ok: false,
      issues: [
        { file: 'absent.yaml', severity: 'error' },
        { file: typo, code: 'missing-key', path: [] },
      ],
    },
  });
});

test("check knows the project's bodies", async () => {
  write('runchart.yaml', 'bodies: [./bodies.mjs]');
  write('bodies.mjs', "export default { 'my.greet': { reads: ['name'], run() {} } };");
  const { value } = await cli.json('check', cli.file('greet', [{ id: 'a', bodyKey: 'my.greet' }]));
  expect(value).toMatchObject({ ok: true, issues: [{ code: 'missing-key' }] });
});

test('the rule of broken-rule catches a real mistake, and is proved once that is mended', async () => {
  const text = readFileSync(example('broken-rule.yaml'), 'utf8');
  const { code, value } = await cli.json('check', example('broken-rule.yaml'));
  expect([code, value.issues]).toMatchObject([
    2,
    [{ code: 'rule-broken', path: [{ stepId: 'review', route: 'rejected' }] }],
  ]);

  write('unruled.yaml', text.replace(/^rules:\n.*\n/m, ''));
  const { value: waiting } = await cli.json('run', 'unruled.yaml');
  expect((await cli.json('reject', waiting.id, 'review')).value.state.outcome).toContain('Published');

  write('mended.yaml', text.replace('    kind: join\n', ''));
  expect((await cli.run('check', 'mended.yaml')).code).toBe(0);
});

test("graph draws every step and edge, with the author's text as character codes", async () => {
  const file = cli.file('odd', [
    { id: 'end', bodyKey: 'pipeline.condition', extras: { switchKey: 'x', cases: ['"]|'] } },
    { id: '<b>\n%%', after: 'end', route: '"]|', script: 'true', label: 'direction LR' },
    {
      id: 'all_done',
      kind: 'join',
      after: ['end', '<b>\n%%'],
      script: 'true',
      extras: { runWhen: { key: 'x', in: [1, null] } },
    },
  ]);
  expect((await cli.run('graph', file)).stdout).toBe(`flowchart TD
  s0(["trigger"])
  s1{"end"}
  s2["direction#32;LR<br>#60;b#62;#10;#37;#37;"]
  s3[\\"all_done<br>when x is 1 or absent"/]
  s0 --> s1
  s1 -->|"#34;#93;#124;"| s2
  s1 --> s3
  s2 --> s3
`);
});

test('graph --format xstate gives the config of the machine that runs', async () => {
  const config = JSON.parse((await cli.run('graph', example('approval.yaml'), '--format', 'xstate')).stdout);
  expect(config).toEqual(JSON.parse(JSON.stringify(compile(readFileSync(example('approval.yaml'), 'utf8')).config)));
  expect(Object.keys(createMachine(config).states.running.states)).toEqual(
    expect.arrayContaining(['review', 'publish']),
  );
  const refused = await cli.run('graph', cli.file('bad', [{ id: 'a', script: 'true', after: 'b' }]));
  expect(refused).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('[unknown-step]') });
});
