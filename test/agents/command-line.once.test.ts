import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { main, useCli } from '../cli/cli.ts';
import { ask, external, scripted, submit } from './agents.ts';

const cli = useCli();
const configure = (agents) => writeFileSync(join(cli.cwd, 'runchart.yaml'), JSON.stringify({ agents }));

test('`run` serves MCP to the agents of runchart.yaml, and stops at one that is external', async () => {
  configure([{ ...scripted('helper', 'command'), roles: ['*'] }, external('person')]);
  const file = cli.file('agents', [
    ask('a', 'role:coder', [submit('done')]),
    ask('b', 'person', 'Well?', { after: 'a' }),
  ]);
  const { code, value, stderr } = await cli.json('run', file);
  expect({ code, state: value.state }).toEqual({ code: 3, state: { a: 'done' } });
  expect(stderr).toContain(`runchart answer ${value.id} b`);
});

test('a mistake in an agent is told with its place', async () => {
  writeFileSync(join(cli.cwd, 'runchart.yaml'), 'agents:\n  - id: a\n    harness: { type: acp, comand: [x] }\n');
  expect(await cli.run('runs')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/runchart.yaml:3:\d+: .*comand/),
  });
});

test('a pipeline with no agent step loads no agent, MCP or GitHub package', async () => {
  configure([scripted('unused', 'acp')]);
  const refuse = `if (/agentclientprotocol|modelcontextprotocol|octokit/.test(name)) throw new Error('loaded ' + name);`;
  const hooks = `export function resolve(name, context, next) { ${refuse} return next(name, context); }`;
  const asUrl = (code) => `data:text/javascript,${encodeURIComponent(code)}`;
  // The bundled command loads packages with `require`, which the hooks do not see.
  const register = `import Module, { register } from 'node:module';
    register(${JSON.stringify(asUrl(hooks))});
    const load = Module._load;
    Module._load = (name, ...rest) => { ${refuse} return load(name, ...rest); };`;
  const run = (file) => cli.launch(process.execPath, ['--import', asUrl(register), main, 'run', file]).ended;
  const plain = cli.file('plain', [
    { id: 'say', script: 'true' },
    { id: 'gate', bodyKey: 'human.gate' },
  ]);
  expect((await run(plain)).code).toBe(3);
  const { stdout, stderr } = await run(cli.file('agent', [ask('a', 'unused', [])]));
  expect(stdout + stderr).toMatch(/loaded @(agentclient|modelcontext)protocol/);
});
