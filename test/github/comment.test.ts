import { expect, test } from 'vitest';
import { freshStore, latch, until, useEngine } from '../support/index.ts';
import { nodesOn } from '../support/nodes.ts';
import { type Reply, refusal, standInGitHub } from './stand-in.ts';

const host = useEngine();
const steps = [{ id: 'post', bodyKey: 'prReview.comment' }];
const input = { repo_full_name: 'acme/app', pr_number: '7', consolidated_findings: 'Fix "$(this)" {{now}}' };

test('posts a review that only comments, and ends the run', async () => {
  const github = await standInGitHub();
  const run = await host.run([...steps, { id: 'later', after: 'post', script: 'exit 1' }], { input });
  expect(run.status).toBe('completed');
  expect(run.state).toEqual({ comment_review_id: 80, commented_at: '2026-01-02T03:04:05.000Z' });
  expect(github.requests.at(-1)).toMatchObject({
    params: { owner: 'acme', repo: 'app', pull_number: '7' },
    body: { event: 'COMMENT', body: expect.stringContaining(input.consolidated_findings) },
  });
});

test("cuts the text to GitHub's limit, between characters", async () => {
  const github = await standInGitHub();
  await host.run(steps, { input: { ...input, consolidated_findings: '😀'.repeat(100_000) } });
  expect(github.reviews[0]?.body).toMatch(/😀\n\n… Cut to fit/u);
});

test.each([
  [{ pr_number: '7/../8' }, '"pr_number" must be a pull request\'s number'],
  [{ repo_full_name: 'acme/..' }, '"repo_full_name" must be'],
  [{ consolidated_findings: undefined }, 'reads "consolidated_findings"'],
])('names the wrong value in %j', async (wrong, message) => {
  const github = await standInGitHub();
  expect((await host.run(steps, { input: { ...input, ...wrong } })).error).toContain(message);
  expect(github.requests).toEqual([]);
});

test('a dry run posts nothing', async () => {
  const github = await standInGitHub();
  expect((await host.run(steps, { input, dryRun: true })).status).toBe('completed');
  expect(github.requests).toEqual([]);
});

test('a review that was stored behind a 502 is found, on whatever page', async () => {
  const github = await standInGitHub();
  for (let count = 0; count < 120; count++) github.addReview('An older review');
  github.override = ({ method }, usual) => {
    const reply = usual();
    return method === 'POST' ? refusal(502, 'Server Error') : reply;
  };
  expect((await host.run(steps, { input })).state.comment_review_id).toBe(200);
  expect(github.reviews).toHaveLength(121);
});

test('posts after a rate limit', async () => {
  const github = await standInGitHub();
  const limited = refusal(403, 'You have exceeded a secondary rate limit', { 'retry-after': '0' });
  github.override = (_, usual) => (github.requests.length === 2 ? limited : usual());
  expect((await host.run(steps, { input })).status).toBe('completed');
  expect(github.reviews).toHaveLength(1);
});

test('kill -9 while GitHub works on the review, and again once it is stored, leaves one review', async () => {
  const github = await standInGitHub();
  const nodes = nodesOn({ ...(await freshStore()), leaseMs: 500 });
  const never = latch<Reply>().promise;
  const killAtRequest = async (node: { kill(): Promise<void> }, count: number) => {
    await until(() => github.requests.length === count);
    await node.kill();
  };
  let store = (): unknown => undefined;
  github.override = (_, usual) => {
    const count = github.requests.length;
    if (count === 2) store = usual;
    // The next engine has looked once by now, and found nothing.
    if (count === 4) store();
    return [2, 4].includes(count) ? never : usual();
  };

  const first = await nodes.start('first');
  await first.engine.putTemplate({ id: 'review', steps });
  const { id } = await first.engine.start('review', { input });
  await killAtRequest(first, 2);
  await killAtRequest(await nodes.start('second'), 4);

  const run = await (await nodes.start('last')).engine.wait(id);
  expect(run).toMatchObject({ status: 'completed', state: { comment_review_id: 80 } });
  expect(github.requests.map(({ method }) => method)).toEqual(['GET', 'POST', 'GET', 'GET', 'GET']);
  expect(github.reviews).toHaveLength(1);
});
