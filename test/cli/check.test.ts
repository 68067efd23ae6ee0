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
  expect(await cli.json('check', 'absent.yaml', '.', typo)).toMatchObject({
    code: 2,
    value: {
      ok: false,
      issues: [
        { file: 'absent.yaml', severity: 'error' },
        { file: '.', message: '. is a folder. Name the files in it, such as *.yaml' },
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

test('check warns of the repositories, agents, roles and teams that the project lacks', async () => {
  const agents = [{ id: 'bot', roles: ['coder'], harness: { type: 'external' } }];
  const teams = [{ id: 'crew', members: ['bot'] }];
  write('runchart.yaml', JSON.stringify({ repos: [{ id: 'slug', path: '.' }], agents, teams }));
  const steps = [
    { id: 'repo', checkout: 'slgu' },
    { id: 'role', agentId: 'role:codr', prompt: 'Go' },
    { id: 'agent', agentId: 'nobody', prompt: 'Go' },
    { id: 'team', bodyKey: 'team.dispatch', teamId: 'crwe', prompt: 'Go' },
    { id: 'known', agentId: 'role:coder', prompt: 'Go' },
    { id: 'allowed', agentId: 'saved', prompt: 'Go', extras: { allow: ['schema'] } },
    { id: 'remote', runsOn: 'gpu', steps: [{ id: 'theirs', agentId: 'theirs', prompt: 'Go' }] },
  ];
  const { value } = await cli.json('check', cli.file('names', steps));
  expect(value.issues.map(({ message }) => message)).toEqual([
    'Step "repo": runchart.yaml has no repository "slgu". Did you mean "slug"?',
    'Step "role": runchart.yaml has no agent for "role:codr". Did you mean "role:coder"?',
    'Step "agent": runchart.yaml has no agent "nobody". Add it there, unless it is saved through the API.',
    'Step "team": runchart.yaml has no team "crwe". Did you mean "crew"?',
  ]);
  expect(value.ok).toBe(true);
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
