import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { ask, scripted, submit, verdict } from '../agents/agents.ts';
import { freshRepo } from '../spaces/repositories.ts';
import { useEngine } from '../support/index.ts';
import { describeSandbox, folderWith, localServer, succeeding, userHome } from './sandbox.ts';

const host = useEngine();

/** Runs an agent whose prompt is a bash script. */
async function runAgent(script: string, harness: object, fields: object = {}) {
  await host.ws.putAgent({ id: 'agent', harness: { type: 'command', command: ['bash'], ...harness } });
  const run = await host.run([ask('out', 'agent', `echo did:\n${script}`, fields)]);
  return { out: run.error ?? run.state.out, warnings: run.warnings };
}

describeSandbox('a sandboxed agent', () => {
  test.each(['review', 'plan', 'chat'])('in %s can edit only if that is chat', async (mode) => {
    const cwd = freshRepo();
    const edits = ['touch new', 'git tag v1'];
    const { out } = await runAgent(succeeding('git log', 'touch ~/note', ...edits), { sandbox: true }, { mode, cwd });
    expect(out).toBe(['did:', 'git log', 'touch ~/note', ...(mode === 'chat' ? edits : [])].join('\n'));
    expect(readdirSync(cwd).includes('new')).toBe(mode === 'chat');
  });

  test("has its task's variables, and none of the engine's credentials", async () => {
    for (const name of ['GITHUB_TOKEN', 'DATABASE_URL', 'MY_KEY']) vi.stubEnv(name, `value of ${name}`);
    const set = ['RUNCHART_TASK_TOKEN', 'MY_KEY'].map((name) => `printenv ${name}`);
    const script = succeeding(...set, 'printenv GITHUB_TOKEN', 'printenv DATABASE_URL');
    expect((await runAgent(script, { secrets: ['MY_KEY'] }, { sandbox: true })).out).toBe(['did:', ...set].join('\n'));
  });

  test("reaches its task's MCP server", async () => {
    await host.ws.putAgent(scripted('agent', 'acp', { sandbox: { read: ['node_modules'] } }));
    const answer = { verdict: 'ship', score: 1 };
    const run = await host.run([ask('out', 'agent', [submit(answer)], { outputSchema: verdict })]);
    expect(run.error ?? run.state.out).toEqual(answer);
  });

  test("can have its harness's sandbox narrowed by a step, and never loosened", async () => {
    const [a, b] = [folderWith({ file: '' }), folderWith({ file: '' })];
    const script = succeeding(`cat ${a}/file`, `touch ${a}/file`, `cat ${b}/file`);
    const withStep = (sandbox: unknown) => runAgent(script, { sandbox: { write: [a] } }, { sandbox });
    for (const loose of [false, 'auto'])
      expect((await withStep(loose)).out).toBe(`did:\ncat ${a}/file\ntouch ${a}/file`);
    expect(await withStep({ read: [a, b] })).toEqual({
      out: `did:\ncat ${a}/file`,
      warnings: [expect.stringContaining(`To grant ${b}, list it in the sandbox of the harness`)],
    });
  });

  test('that is known finds its sign-in and reaches its base URL, under auto', async () => {
    const [api, other] = [await localServer('api'), await localServer('other')];
    const home = userHome({ '.qwen/oauth_creds.json': 'old', '.qwen/settings.json': 'mine', key: 'secret' });
    const { command } = scripted('agent', 'acp').harness;
    const tools = folderWith({
      qwen: `#!/bin/bash
        curl -s "$OPENAI_BASE_URL/$(cat ~/.qwen/oauth_creds.json ~/.qwen/settings.json ${home}/key)" ${other.host} >&2
        echo renewed | tee ~/.qwen/oauth_creds.json >~/.qwen/settings.json
        exec ${command.join(' ')}`,
    });
    const env = { OPENAI_BASE_URL: `http://${api.host}` };
    const sandbox = { read: ['node_modules', 'test/agents'] };
    await host.ws.putAgent({ id: 'agent', harness: { type: 'acp', command: [join(tools, 'qwen')], env, sandbox } });
    const run = await host.run([ask('out', 'agent', [{ say: 'done' }], { sandbox: 'auto', mode: 'chat' })]);
    expect([run.error ?? run.state.out, api.requests, other.requests]).toEqual(['done', ['GET /oldmine'], []]);
    const stored = ['oauth_creds', 'settings'].map((name) => readFileSync(`${home}/.qwen/${name}.json`, 'utf8'));
    expect(stored).toEqual(['renewed\n', 'mine']);
  });

  test('that is missing fails its step with the cause', async () => {
    const { out } = await runAgent('', { command: ['no-such-agent'], sandbox: true });
    expect(out).toContain('did not start. The sandbox could not be set up: no-such-agent is not on the PATH');
  });
});

test('under auto, an agent that is not known runs unconfined with a warning', async () => {
  const read = `cat ${folderWith({ file: '' })}/file`;
  expect(await runAgent(succeeding(read), {}, { sandbox: 'auto' })).toEqual({
    out: `did:\n${read}`,
    warnings: [expect.stringContaining('The agent "agent" ran unconfined')],
  });
});
