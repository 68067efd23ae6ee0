import { expect, test, vi } from 'vitest';
import { logText, useEngine } from '../support/index.ts';
import { ask, scripted, shell, submit } from './agents.ts';

const host = useEngine({
  bodies: {
    throws: (ctx) => {
      throw new TypeError(`No luck with ${ctx.secret('OWN_TOKEN')}`);
    },
  },
});

test('each item and round of an agent step has its own task, prompt and reply', async () => {
  await host.ws.putAgent(shell('echo', 'cat'));
  const items = ask('all', 'echo', '{{round}}{{item}}', { each: ['a', 'b'], reducer: 'mergeLists' });
  const run = await host.run([{ id: 'loop', repeat: { until: 'round == 2' }, steps: [items] }]);
  expect(run.state.all).toEqual(['1a', '1b', '2a', '2b']);
  const [space] = (await host.ws.listSpaces({ runId: run.id })).items;
  const { items: messages } = await host.ws.listMessages(space.id);
  expect(messages.map(({ content }) => content).sort()).toEqual(['1a', '1a', '1b', '1b', '2a', '2a', '2b', '2b']);
});

test("an item's second attempt stores its prompt again", async () => {
  await host.ws.putAgent(shell('late', 'test -e once || { touch once; exit 1; }; echo done'));
  const retryPolicy = { maxAttempts: 2, initialDelayMs: 1 };
  const run = await host.run([ask('all', 'late', 'Go', { each: ['a'], retryPolicy })]);
  const [space] = (await host.ws.listSpaces({ runId: run.id })).items;
  const { items: messages } = await host.ws.listMessages(space.id);
  expect(messages.map(({ content }) => content).sort()).toEqual(['Go', 'Go', 'done']);
});

test('an agent may answer an ask, whose rejection fails the run', async () => {
  await host.ws.putAgent(scripted('judge', 'command'));
  const decide = (answer: object) =>
    host.run([
      { id: 'ok', agentId: 'judge', ask: JSON.stringify([submit(answer)]) },
      { id: 'next', after: 'ok', run: 'echo on', outputKey: 'next' },
    ]);
  expect((await decide({ decision: 'approved' })).state).toEqual({ ok: { decision: 'approved' }, next: 'on' });
  expect((await decide({ decision: 'rejected', reason: 'Too risky' })).error).toContain('"rejected": Too risky');
});

test("a block's secrets reach only its steps, and are masked in the stack of a body that throws", async ({
  onTestFinished,
}) => {
  vi.stubEnv('OWN_TOKEN', 'made-up-value');
  onTestFinished(() => void vi.unstubAllEnvs());
  const isSet = (id: string) => ({ id, run: 'printenv OWN_TOKEN >/dev/null && echo yes || echo no', outputKey: id });
  const steps = [isSet('inside'), { id: 'throws', after: 'inside', bodyKey: 'throws' }];
  const run = await host.run([isSet('outside'), { id: 'block', after: 'outside', secrets: ['OWN_TOKEN'], steps }]);
  expect(run.state).toMatchObject({ outside: 'no', inside: 'yes' });
  expect(await logText(host.ws, run.id, 'throws')).toMatch(/^TypeError: No luck with \*\*\*\n +at .*in-blocks/);
});
