import { expect, test, vi } from 'vitest';
import { logText, stepOf, useEngine } from '../support/index.ts';
import { findOperation, replyProblems, requestProblems } from './description.ts';
import { pageOf, refusal, standInGitHub, token } from './stand-in.ts';

const host = useEngine();
const call = (extras: object, fields: object = {}) => [
  { id: 'call', bodyKey: 'github.request', outputKey: 'out', extras, ...fields },
];
const tags = { route: 'GET /repos/acme/app/tags' };
const review = { route: 'POST /repos/acme/app/pulls/7/reviews', params: { event: 'COMMENT', body: 'Hello' } };

test('the description turns away a wrong request and a wrong reply', () => {
  const { operation, params } = findOperation('POST', '/repos/acme/app/pulls/seven/reviews') ?? expect.unreachable();
  expect(requestProblems(operation, params, { event: 'SHOUT' })).toHaveLength(2);
  expect(replyProblems(operation, 200, { id: 1 })).toHaveLength(1);
});

test('sends values as text, in the path and in the body', async () => {
  const github = await standInGitHub();
  const title = '"$(touch x)" `y` {{other}} {owner} :repo';
  const extras = {
    route: 'POST /repos/{{repo_full_name}}/pulls/{pull_number}/reviews',
    params: { pull_number: '{{pr}}', event: 'COMMENT', body: 'On {{title}}' },
  };
  const run = await host.run(call(extras), { input: { repo_full_name: 'acme/app', pr: 7, title } });
  expect(run.state.out).toMatchObject({ id: 80, body: `On ${title}` });
  expect(github.requests).toMatchObject([{ params: { owner: 'acme', repo: 'app', pull_number: '7' } }]);

  await host.run(call({ route: 'GET /repos/acme/{{name}}/tags' }), { input: { name: 'a/b?c#{d}' } });
  expect(github.requests[1]?.params).toEqual({ owner: 'acme', repo: 'a/b?c#{d}' });
});

test.each([
  [{ route: 'GET /repos/acme/{{up}}/tags' }, '".."'],
  [{ route: 'GET /repos/acme/{repo}/tags', params: { repo: '{{up}}' } }, '".."'],
  [{ route: 'GET /repos/acme/{repo}/tags' }, 'needs {repo}'],
])('sends nothing for %j', async (extras, message) => {
  const github = await standInGitHub();
  expect((await host.run(call(extras), { input: { up: '..' } })).error).toContain(message);
  expect(github.requests).toEqual([]);
});

test('refuses a template that names another server', async () => {
  const { url } = await standInGitHub();
  await expect(host.save(call({ route: `GET ${url}/user` }))).rejects.toThrow('a method and a path');
  await expect(host.save(call({ ...tags, params: { baseUrl: url } }))).rejects.toThrow('cannot hold baseUrl');
});

test('follows pages only when asked to, and only on the same server', async () => {
  const other = await standInGitHub();
  const github = await standInGitHub();
  github.tags = Array.from({ length: 250 }, (_, index) => `v${index}`);
  expect((await host.run(call(tags))).state.out).toHaveLength(30);
  const all = (await host.run(call({ ...tags, paginate: true }))).state.out as { name: string }[];
  expect(all.map(({ name }) => name)).toEqual(github.tags);
  expect(github.requests).toHaveLength(4);

  github.override = (_, usual) => ({ ...usual(), headers: { Link: `<${other.url}/repos/a/b/tags>; rel="next"` } });
  expect((await host.run(call({ ...tags, paginate: true }))).error).toContain(`is not on ${github.url}`);
  expect(other.requests).toEqual([]);
});

test.each([
  ['GET /repos/acme/app/pulls?head=acme:topic', {}, { head: 'acme:topic' }],
  ['/repos/acme/app/pulls?base=is:open c# docs/', {}, { base: 'is:open c# docs/' }],
  ['GET /repos/acme/app/compare/main...robin:topic', {}, { basehead: 'main...robin:topic' }],
  ['GET /repos/:owner/:repo/pulls', { owner: 'acme', repo: 'app', base: null }, {}],
])('sends all of the route %s', async (route, params, sent) => {
  const github = await standInGitHub();
  expect((await host.run(call({ route, params }))).error).toBeNull();
  expect(github.requests.map(({ params }) => params)).toEqual([{ owner: 'acme', repo: 'app', ...sent }]);
});

test('keeps a colon in the address of the next page', async () => {
  const github = await standInGitHub();
  const Link = `<${github.url}/repos/acme/app/pulls?head=acme:topic&page=2>; rel="next"`;
  github.override = ({ params }, usual) => (params.page ? usual() : { ...usual(), headers: { Link } });
  await host.run(call({ route: 'GET /repos/acme/app/pulls', paginate: true }));
  expect(github.requests[1]?.params).toMatchObject({ head: 'acme:topic', page: '2' });
});

test.each(['pulls/7/commits', 'compare/main...topic'])('lists more than 250 commits of %s', async (path) => {
  const github = await standInGitHub();
  github.pulls.push({ number: 7, title: 'Long', head: { sha: 'a'.repeat(40) } });
  github.commitMessages = Array.from({ length: 251 }, (_, index) => `Commit ${index}`);
  const run = await host.run(
    call({ route: `GET /repos/acme/app/${path}`, paginate: true, fields: ['commit.message'] }),
  );
  expect(run.state.out).toEqual(github.commitMessages.map((message) => ({ commit: { message } })));
});

test.each([
  [{ total_count: 1000, incomplete_results: false }, null],
  [{ total_count: 1001, incomplete_results: false }, expect.stringContaining('only 1000 of the 1001')],
  [{ total_count: 1000, incomplete_results: true }, expect.stringContaining('ran out of time')],
])('a search that gives 1,000 results with %j fails unless that is all', async (summary, error) => {
  const github = await standInGitHub();
  const label = {
    id: 1,
    node_id: 'L',
    url: github.url,
    name: 'bug',
    color: '',
    default: true,
    description: '',
    score: 1,
    archived_at: null,
    archived_by: null,
  };
  github.override = (request) => {
    const page = pageOf(request, Array(1000).fill(label));
    return { ...page, body: { ...summary, items: page.body } };
  };
  const search = {
    route: 'GET /search/labels',
    params: { repository_id: 1, q: 'bug' },
    paginate: true,
    fields: ['id'],
  };
  expect((await host.run(call(search))).error).toEqual(error);
});

test('repeats a read that met a server error, but neither a write nor a refusal', async () => {
  const github = await standInGitHub();
  github.override = (_, usual) => (github.requests.length === 2 ? usual() : refusal(502, 'Server Error'));
  expect((await host.run(call(tags))).status).toBe('completed');
  expect((await host.run(call(review))).error).toContain('POST /repos/acme/app/pulls/7/reviews with 502');
  expect(github.requests).toHaveLength(3);

  github.override = () => refusal(403, `Resource not accessible by ${token}`);
  const run = await host.run(call(tags, { retryPolicy: { maxAttempts: 3 } }));
  expect(stepOf(run, 'call')).toMatchObject({ attempts: 1, error: expect.stringContaining('403: Resource not') });
  expect(JSON.stringify(run) + (await logText(host.ws, run.id))).not.toContain(token);
});

test('says when the token is missing', async () => {
  await standInGitHub();
  vi.stubEnv('GITHUB_TOKEN', '');
  expect((await host.run(call(tags))).error).toMatch(/401.*GITHUB_TOKEN is not set/);
});

const date = 'Fri, 02 Jan 2026 00:00:00 GMT';
const reset = String(Date.parse(date) / 1000 + 600);
test.each([
  [429, 'You have exceeded a secondary rate limit', { 'retry-after': '120' }, 120],
  [429, 'Slow down', { 'retry-after': 'Fri, 02 Jan 2026 00:01:30 GMT', date }, 90],
  [503, 'Unavailable', { 'retry-after': '30' }, 30],
  [403, 'API rate limit exceeded', { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': reset, date }, 601],
  [403, 'You have exceeded a secondary rate limit', { 'x-ratelimit-remaining': '9' }, 60],
])('suspends at %i "%s" with %j', async (status, message, headers, seconds) => {
  const github = await standInGitHub();
  github.override = () => refusal(status, message, headers);
  const run = await host.runUntilIdle(call(tags));
  expect(stepOf(run, 'call').waitingFor?.kind).toBe('time');
  expect(await logText(host.ws, run.id)).toContain(`Waiting ${seconds} s`);
  expect(github.requests).toHaveLength(1);
});

test('goes on after a rate limit, and gives up on one that stays', async () => {
  const github = await standInGitHub();
  const limited = refusal(429, 'You have exceeded a secondary rate limit', { 'retry-after': '0' });
  github.override = (_, usual) => (github.requests.length === 3 ? usual() : limited);
  expect((await host.run(call(tags))).state.out).toEqual([]);
  expect((await host.run(call(tags))).error).toContain('after 5 waits');
  expect(github.requests).toHaveLength(3 + 6);
});

test('a dry run sends nothing', async () => {
  const github = await standInGitHub();
  expect((await host.run(call(review), { dryRun: true })).status).toBe('completed');
  expect(github.requests).toEqual([]);
});
