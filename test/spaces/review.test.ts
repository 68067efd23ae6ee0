import { expect, test } from 'vitest';
import { StepResult } from '../../api/index.ts';
import { ask, scripted } from '../agents/agents.ts';
import { logText, step, useEngine } from '../support/index.ts';
import { freshRepo, space } from './repositories.ts';

const host = useEngine({ agents: [scripted('ada', 'command'), scripted('bob', 'command')] });
const file = (content: string, priority: string, confidence: number) => ({
  call: ['add_review_node', { type: 'bug', content, priority, confidence, file: 'a.ts', line: 3 }],
});
const reviewer = (id: string, agentId: string, actions: object[], after?: string) =>
  ask(id, agentId, actions, { after, extras: { spaceId: '{{review_space_id}}' } });
const finalize = (after?: string) => ({ id: 'verdict', bodyKey: 'prReview.finalize', after });
const freshSpace = async () => ({ review_space_id: (await host.ws.createSpace({ name: 'Review' })).id });

test('reviewers file, second and dismiss findings, and the verdict counts what is left', async () => {
  const input = await freshSpace();
  const confirm = { call: ['confirm_review_node', { id: '{{ids.0}}' }] };
  const confirmOwn = { call: ['confirm_review_node', { id: '{{ids.1}}' }] };
  const dismiss = { call: ['close_review_node', { id: '{{ids.2}}', status: 'dismissed' }] };
  const filed = [file('Leak', 'p2', 1), file('Race', 'p0', 0.69), file('Wrong', 'p0', 1), file('Leak', 'p2', 1)];
  const readIds = async () => {
    const { items } = await host.ws.listFindings(input.review_space_id);
    return StepResult.ok({ mutatedState: { ids: items.map(({ id }) => id) } });
  };
  const run = await host.run(
    [
      reviewer('first', 'ada', [...filed, file('Odd', 'p9', 2)]),
      step('ids', readIds, { after: 'first' }),
      reviewer('own', 'ada', [confirmOwn], 'ids'),
      reviewer('second', 'bob', [confirm, confirm, dismiss], 'own'),
      finalize('second'),
    ],
    { input },
  );
  expect(run.state.review_verdict).toMatchObject({
    verdict: 'hold',
    consensus_ready: [{ content: 'Leak', author: 'ada', confirmedBy: ['bob'] }],
    needs_adjudication: [{ content: 'Race', confirmedBy: [] }],
    priority_counts: { p0: 1, p1: 0, p2: 1, p3: 0 },
  });
  expect(await logText(host.ws, run.id, 'own')).toContain('This finding is your own');
  const { items } = await host.ws.listMessages(input.review_space_id);
  expect(items.at(-1)?.content).toMatch(/verdict: hold.*- p0 a\.ts:3 \(ada\): Race/s);
});

test("a pass has its children's findings and those that a fork kept, but not an earlier run's", async () => {
  const input = await freshSpace();
  const templateId = await host.save([reviewer('read', 'ada', [file('Data loss', 'p0', 0.7)])]);
  const call = { id: 'call', bodyKey: 'flow.callPipeline', inputKeys: ['review_space_id'], extras: { templateId } };
  const first = await host.run([call, finalize('call')], { input });
  const blocked = { verdict: 'block', priority_counts: { p0: 1 } };
  expect(first.state.review_verdict).toMatchObject(blocked);
  for (const fromStep of ['verdict', 'call']) {
    const fork = await host.ws.fork(first.id, { fromStep });
    expect((await host.ws.wait(fork.id)).state.review_verdict).toMatchObject(blocked);
  }
  expect((await host.run([finalize()], { input })).state.review_verdict).toMatchObject({ verdict: 'ship' });
});

test('a review whose reviewer failed does not say ship', async () => {
  const failing = { ...reviewer('read', 'ada', [{ exit: 1 }]), continueOnFail: true };
  const run = await host.run([failing, finalize('read')], { input: await freshSpace() });
  expect(run.error).toMatch(/"read" failed, so the review is incomplete/);
});

test('an agent is not started in a space whose checkout was cleaned up', async () => {
  await host.ws.putRepo({ id: 'app', path: freshRepo() });
  const failed = await host.run([space(['app']), ask('work', 'ada', [{ exit: 1 }], { after: 'space' })]);
  await host.run([{ id: 'clean', bodyKey: 'repos.cleanup' }], { input: { space_id: failed.state.pipeline_space_id } });
  await host.ws.retry(failed.id);
  expect((await host.ws.wait(failed.id)).error).toContain(`${failed.state.repo_local_path} is gone`);
});

test.each([{ pr_diff: '' }, { pr_head_sha: 'a'.repeat(40), pr_base_sha: 'a'.repeat(40) }])(
  'there is no verdict on the empty change %j',
  async (change) => {
    const run = await host.run([finalize()], { input: { ...(await freshSpace()), ...change } });
    expect([run.error, run.state]).toEqual([expect.stringContaining('nothing was reviewed'), {}]);
  },
);
