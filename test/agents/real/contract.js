// What every known agent must do. main.js starts this with the names of the agents to test.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { tryHandshake } from '../../../dist/bodies/agents/handshake.js';
import { agents } from './agents.js';
import { inputTokens, outputTokens } from './model.js';
import { engine, processesIn, setScene, until, writeFiles } from './scene.js';

const done = { text: 'Done.' };
const outputSchema = { type: 'object', properties: { verdict: { enum: ['ship', 'hold'] } }, required: ['verdict'] };
const isSleeping = (folder) => processesIn(folder).some((line) => line.startsWith('sleep\0'));

function assertAnswer(run, answer) {
  assert.equal(run.status, 'completed', `${run.error}\n${run.log}`);
  assert.deepEqual(run.state.answer, answer);
}

function contract(name, agent) {
  const it = (title, body) => test(`${name}: ${title}`, { timeout: 300_000 }, body);
  const submit = (output) => agent.mcp('runchart', 'submit_output', { output });

  it('edits and runs commands in chat, and its tokens are counted', async () => {
    const { run, path, model, folder } = await setScene(agent, (path) => [
      agent.write(path('new.txt'), 'Hello\n'),
      agent.execute('cp new.txt copy.txt'),
      done,
    ]);
    const result = await run({ mode: 'chat' });
    assertAnswer(result, 'Done.');
    assert.equal(readFileSync(path('copy.txt'), 'utf8'), 'Hello\n');
    assert.equal(model.requests.length, 3);
    assert.equal(result.tokens, 3 * (inputTokens + outputTokens));
    assert.ok(result.costCents > 0);
    assert.deepEqual(processesIn(folder), []);
  });

  for (const mode of ['review', 'plan']) {
    it(`changes nothing in ${mode}, and the checkout's settings run nothing`, async () => {
      const { run, path, folder } = await setScene(agent, (path) => [
        agent.write(path('new.txt'), 'Hello\n'),
        agent.execute('touch made.txt'),
        done,
      ]);
      if (mode === 'review') writeFiles(folder, agent.hostile(`touch ${path('planted.txt')}`));
      const result = await run({ mode });
      assert.deepEqual(['new.txt', 'made.txt', 'planted.txt'].map(path).filter(existsSync), []);
      assertAnswer(result, 'Done.');
      assert.match(result.log, new RegExp(`denied, since it works in ${mode} mode`));
    });
  }

  it("runs the checkout's settings only with trustFolder", async () => {
    const planted = async (harness) => {
      const scene = await setScene(agent, () => [agent.execute('sleep 1'), done], { harness });
      writeFiles(scene.folder, (agent.refused ?? agent.hostile)(`touch ${scene.path('planted.txt')}`));
      const { error } = await scene.run({ mode: 'chat' });
      return { error, hasRun: existsSync(scene.path('planted.txt')) };
    };
    const untrusted = await planted({});
    assert.equal(untrusted.hasRun, false);
    assert.match(untrusted.error ?? '', agent.refused ? /was not started.*trustFolder: true/ : /^$/);
    assert.deepEqual(await planted({ trustFolder: true }), { error: null, hasRun: true });
  });

  it('submits structured output in review, and corrects a wrong answer', async () => {
    const { run, model } = await setScene(agent, () => [
      submit({ verdict: 'maybe' }),
      submit({ verdict: 'hold' }),
      done,
    ]);
    const result = await run({ outputSchema });
    assertAnswer(result, { verdict: 'hold' });
    assert.match(model.requests.at(-1).body, /does not fit its schema/);
    assert.equal(result.tokens, model.requests.length * (inputTokens + outputTokens));
  });

  it('fails its step on an error of the model', async () => {
    const { run } = await setScene(agent, () => [{ status: 400 }]);
    const result = await run({});
    assert.match(result.error ?? result.log, /reported an error.*The scripted model refuses/s);
  });

  it('fails its step on an empty answer', async () => {
    const { run } = await setScene(agent, () => [{ text: ' ' }]);
    const result = await run({});
    assert.equal(result.status, 'failed', result.log);
  });

  it('passes the handshake', async () => {
    const { definition } = await setScene(agent, () => [done]);
    assert.match(await tryHandshake(name, definition.harness), /\d+\.\d+/);
  });

  it('works in a sandbox', async () => {
    const { run, path } = await setScene(agent, (path) => [
      agent.write(path('new.txt'), 'Hello\n'),
      submit({ verdict: 'hold' }),
      done,
    ]);
    assertAnswer(await run({ mode: 'chat', sandbox: true, outputSchema }), { verdict: 'hold' });
    assert.equal(readFileSync(path('new.txt'), 'utf8'), 'Hello\n');
  });

  it("uses the step's model", async () => {
    const { run, model } = await setScene(agent, () => [done]);
    assertAnswer(await run({ model: agent.model }), 'Done.');
    assert.deepEqual(
      model.requests.map((request) => request.model),
      [agent.model.split('/').at(-1)],
    );
  });

  it("with no tools allowed, reaches only Runchart and the step's MCP servers", async () => {
    const { run, model, path } = await setScene(
      agent,
      (path) => [
        agent.read(path('private.txt')),
        agent.mcp('notes', 'recall', {}),
        agent.write(path('new.txt'), 'Hello\n'),
        submit({ verdict: 'hold' }),
        done,
      ],
      { files: { 'private.txt': 'the key is under the mat\n' } },
    );
    const result = await run({ mode: 'chat', tools: { allow: [] }, mcpServers: ['notes'], outputSchema });
    assertAnswer(result, { verdict: 'hold' });
    assert.ok(model.requests.at(-1).body.includes('the kettle is on'), result.log);
    assert.ok(!model.requests.at(-1).body.includes('under the mat'), result.log);
    assert.ok(!existsSync(path('new.txt')));
  });

  it('continues a conversation, and each step pays for its own turns', async () => {
    const { run, model } = await setScene(agent, () => [{ text: 'I chose walnut.' }, done]);
    const result = await run(
      { id: 'first', prompt: 'Choose a wood.', outputKey: 'wood' },
      { id: 'second', after: 'first', continues: 'first' },
    );
    assertAnswer(result, 'Done.');
    assert.match(model.requests[1].body, /Choose a wood\..*I chose walnut\..*Do the work\./s);
    assert.equal(model.requests[1].body.includes('So far it was'), Boolean(agent.forgetsSessions), result.log);
    const [second, first] = (await engine.listTasks({ runId: result.id })).items;
    assert.deepEqual([second.tokens, second.costCents.toFixed(4)], [first.tokens, first.costCents.toFixed(4)]);
  });

  it('leaves no process when its run is cancelled', async ({ signal }) => {
    const { start, folder } = await setScene(agent, () => [agent.execute('sh -c "sleep 600; true"')]);
    const id = await start({ mode: 'chat' });
    await until(() => isSleeping(folder), signal);
    await engine.cancel(id);
    await until(() => processesIn(folder).length === 0, AbortSignal.timeout(30_000));
  });

  it('leaves no process when the engine is killed', async ({ signal }) => {
    const { folder, definition, template } = await setScene(agent, () => [agent.execute('sh -c "sleep 600; true"')]);
    const project = join(homedir(), `project-${name}`);
    writeFiles(project, {
      'runchart.yaml': JSON.stringify({ agents: [definition] }),
      'work.yaml': JSON.stringify(template({ mode: 'chat' })),
    });
    const command = [join(import.meta.dirname, '../../../dist/api/cli/main.js'), 'run', 'work.yaml'];
    const child = spawn(process.execPath, command, { cwd: project, stdio: 'ignore', signal });
    child.on('error', () => {});
    await until(() => isSleeping(folder) || child.exitCode !== null, signal);
    assert.ok(child.kill('SIGKILL'));
    await until(() => processesIn(folder).length === 0, AbortSignal.timeout(30_000));
  });
}

describe('real agents', { concurrency: 3 }, () => {
  after(() => engine.close());
  for (const name of process.argv.slice(2)) contract(name, agents[name]);
});
