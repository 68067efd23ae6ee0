import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { check } from 'runchart';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { scripted, shell } from '../agents/agents.ts';
import { refusal, standInGitHub } from '../github/stand-in.ts';
import { wav } from '../records/audio.ts';
import { commit, freshRepo, git, pushToPull, space, worktreesOf } from '../spaces/repositories.ts';
import { builtInFiles } from '../support/built-in-files.ts';
import { dateClock, freshFolder, statuses, stepOf, until, useEngine } from '../support/index.ts';

const host = useEngine({ clock: dateClock });
const fileOf = (id) => readFileSync(builtInFiles[id], 'utf8');
const pullRequest = { repo_full_name: 'acme/app', pr_number: 7 };
const hostile = `-n "it's" $(touch pwned) \`touch pwned\` {{repo_id}} ; # \\`;

let github: Awaited<ReturnType<typeof standInGitHub>>;
let origin: string;
let clone: string;
let head: string;

/** An agent for these roles. With no line of its own it answers with its prompt, which a test can then read. */
const hire = (role: string, line = 'cat') =>
  host.ws.putAgent(shell(role === '*' ? 'any' : role, line, { roles: [role] }));
const writes = () => github.requests.filter(({ method }) => method !== 'GET');
const ran = (run) => run.steps.filter(({ status }) => status === 'completed').map(({ id }) => id);

async function completed(id: string) {
  const run = await host.ws.wait(id);
  expect([run.status, run.error]).toEqual(['completed', null]);
  return run;
}

async function start(id: string, input = {}) {
  await host.ws.setTemplateEnabled(id, true);
  return (await host.ws.start(id, { input })).id;
}

const byHand = async (id: string, input = {}) => completed(await start(id, input));

/** The run that this makes a trigger start. */
async function upon(templateId: string, cause: () => unknown) {
  await host.ws.setTemplateEnabled(templateId, true);
  const latest = async () => (await host.ws.listDeliveries({ templateId })).items[0];
  const before = await latest();
  await cause();
  const delivery = await until(async () => {
    const found = await latest();
    return found?.id !== before?.id && found.status !== 'pending' && found;
  });
  expect(delivery.reason).toBeNull();
  return completed(delivery.runId);
}

/** Turns the schedule on, and moves the date to its next instant. */
async function onSchedule(id: string, input?: object) {
  if (input)
    await host.ws.putTemplate(fileOf(id).replace(/(schedule: ".*") \}/, `$1, input: ${JSON.stringify(input)} }`));
  const schedule = (await host.ws.listTriggers(id)).items.find(({ type }) => type === 'schedule');
  const run = await upon(id, async () => {
    const { nextRunAt } = await host.ws.setTriggerEnabled(schedule.id, true);
    vi.useFakeTimers({ toFake: ['Date'], now: new Date(nextRunAt), shouldAdvanceTime: true });
  });
  vi.useRealTimers();
  return run;
}

const statusChanged = (status) =>
  host.ws.publish({ type: 'PullRequestStatusChanged', data: { ...pullRequest, status } });

beforeEach(async () => {
  github = await standInGitHub();
  origin = freshRepo();
  clone = join(freshFolder(), 'app');
  git(origin, 'clone', '--quiet', origin, clone);
  head = pushToPull(origin, 7, hostile);
  github.pulls.push({
    number: 7,
    title: hostile,
    head: { sha: head },
    base: { ref: 'main', sha: git(origin, 'rev-parse', 'main') },
  });
  await host.ws.setTemplateEnabled('index_code', false);
  await host.ws.putRepo({ id: 'app', path: clone, fullName: 'acme/app' });
});

afterEach(async () => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
  // A later test's date must not set off this workspace's schedule.
  await host.ws.deleteTemplate('pr_merged_cleanup');
  expect(readdirSync(host.store.home, { recursive: true }).filter((path) => path.endsWith('pwned'))).toEqual([]);
});

test('each file is a built-in template, and is clean under check', async () => {
  const ids = Object.keys(builtInFiles).sort();
  expect((await host.ws.listTemplates()).items.map(({ id }) => id).sort()).toEqual(ids.sort());
  for (const id of ids) expect([id, check(fileOf(id))]).toEqual([id, { ok: true, issues: [] }]);
});

test.each([
  [undefined, ['engineer', 'qa', 'architect']],
  ['light', ['engineer']],
  ['thorough', ['engineer', 'qa', 'architect', 'security', 'performance']],
])('pr_review at the level %s asks %j', async (review_level, reviewers) => {
  const finding = { type: 'bug', content: 'Leak', priority: 'p0', confidence: 0.9 };
  const actions = JSON.stringify([{ call: ['add_review_node', finding] }, { say: 'It leaks' }]);
  await hire('engineer', `echo '${actions}' | ${scripted('', 'command').harness.command.join(' ')}`);
  await hire('*');
  const run = await byHand('pr_review', { ...pullRequest, review_level });
  expect(ran(run)).toEqual(['trigger', 'space', 'diff', ...reviewers, 'consolidate', 'finalize']);
  expect(run.state.review_verdict).toMatchObject({ verdict: 'block', needs_adjudication: [finding] });
  expect(run.state.consolidated_findings).toContain('## Correctness\nIt leaks');
  // The pull request has no merge ref, so its base is looked up. Nothing is posted.
  expect(github.requests).toMatchObject([{ method: 'GET', params: { pull_number: '7' } }]);
});

test.each(['pr_review', 'cross_review', 'pr_triage', 'pre_merge_gate'])('%s fails on an empty diff', async (id) => {
  git(origin, 'update-ref', 'refs/pull/7/head', git(origin, 'commit-tree', '-m', 'Undo', '-p', head, 'main^{tree}'));
  await hire('*');
  const run = await host.ws.wait(await start(id, pullRequest));
  expect([run.error, ran(run), writes()]).toEqual([expect.stringContaining('diff is empty'), ['trigger', 'space'], []]);
});

describe('the base of a pull request', () => {
  const open = () => host.run([space([], { pr: true })], { input: pullRequest });

  test.each(['no', 'an outdated'])('is on its target branch when it has %s merge ref', async (kind) => {
    if (kind !== 'no') {
      const merge = git(origin, 'commit-tree', '-m', 'Trial', '-p', 'main', '-p', head, `${head}^{tree}`);
      git(origin, 'update-ref', 'refs/pull/7/merge', merge);
    }
    git(origin, 'checkout', '--quiet', '-b', 'stable');
    const base = commit(origin, 'released');
    git(origin, 'checkout', '--quiet', '--detach');
    git(origin, 'update-ref', 'refs/pull/7/head', commit(origin, 'the change'));
    git(origin, 'checkout', '--quiet', 'stable');
    commit(origin, 'a conflict');
    git(origin, 'checkout', '--quiet', 'main');
    github.pulls[0].base.ref = 'stable';
    expect(await open()).toMatchObject({ state: { pr_base_sha: base }, warnings: [] });
  });

  test('is where it began, once it is merged', async () => {
    git(origin, 'merge', '--quiet', head);
    github.pulls[0].state = 'closed';
    expect((await open()).state.pr_base_sha).toBe(github.pulls[0].base.sha);
  });

  test('is not guessed when GitHub refuses, and is guessed with a warning when there is no GitHub', async () => {
    github.override = () => refusal(404, 'Not Found');
    expect((await open()).error).toContain('GET /repos/acme/app/pulls/7 with 404');
    vi.stubEnv('GITHUB_API_URL', '');
    expect((await open()).warnings).toEqual([expect.stringContaining('compared with the default branch')]);
  });
});

test("cross_review posts one review of the pull request's own changes, whatever branch it is for", async () => {
  git(origin, 'checkout', '--quiet', '-b', 'release');
  commit(origin, 'released');
  git(origin, 'checkout', '--quiet', '--detach');
  git(origin, 'update-ref', 'refs/pull/7/head', commit(origin, hostile));
  git(origin, 'checkout', '--quiet', '--detach', 'release');
  git(origin, 'merge', '--quiet', '--no-ff', '--no-edit', 'refs/pull/7/head');
  git(origin, 'update-ref', 'refs/pull/7/merge', 'HEAD');
  git(origin, 'checkout', '--quiet', 'main');
  await hire('*');
  await byHand('cross_review', pullRequest);
  expect(writes()).toMatchObject([
    {
      params: { pull_number: '7' },
      body: { event: 'COMMENT', commit_id: git(origin, 'rev-parse', 'refs/pull/7/head') },
    },
  ]);
  expect(github.reviews[0].body.split(`-released\n\\ No newline at end of file\n+${hostile}`)).toHaveLength(4);
});

test.each([
  ['Docs.', 'docs_review'],
  ['docs, but also security', 'security_review'],
  ['no idea', 'standard_review'],
])('pr_triage gives the class %j the %s', async (answer, review) => {
  await hire('*', `if grep -q '^Classify'; then echo '${answer}'; else echo Fine; fi`);
  const run = await byHand('pr_triage', pullRequest);
  expect(ran(run)).toEqual(['trigger', 'space', 'diff', 'classify', 'route', review, 'comment']);
  expect(github.reviews).toMatchObject([{ body: expect.stringMatching(/Fine$/) }]);
});

describe('pre_merge_gate', () => {
  async function atGate() {
    await hire('*');
    const run = await host.idle(await start('pre_merge_gate', { ...pullRequest, pr_head_sha: 'f'.repeat(40) }));
    expect(stepOf(run, 'approval').waitingFor.prompt).toContain(`at ${head}?`);
    expect(run.state.review).toContain(`+${hostile}`);
    expect(writes()).toEqual([]);
    return run.id;
  }

  test('squash-merges the reviewed commit once it is approved', async () => {
    const id = await atGate();
    await host.ws.submit(id, 'approval', { decision: 'approved', reason: 'nothing to be rejected' });
    await completed(id);
    expect(writes()).toMatchObject([{ method: 'PUT', body: { merge_method: 'squash', sha: head } }]);
    expect(github.merged).toEqual([head]);
  });

  test('merges nothing that was pushed after the review, though the shared space has moved to it', async () => {
    const id = await atGate();
    github.pulls[0].head.sha = pushToPull(origin, 7, 'unreviewed');
    await host.run([space([], { pr: true })], { input: pullRequest });
    await host.ws.submit(id, 'approval', { decision: 'approved' });
    expect(await host.ws.wait(id)).toMatchObject({ status: 'failed', error: expect.stringContaining('was modified') });
    expect(github.merged).toEqual([]);
  });

  test.each([
    ["someone else's", ['REQUEST_CHANGES']],
    ['its own', ['REQUEST_CHANGES', 'COMMENT']],
  ])('asks for changes on %s pull request after a rejection, whatever the reason says', async (whose, events) => {
    github.override = ({ body }, usual) =>
      whose === 'its own' && body?.event === 'REQUEST_CHANGES' ? refusal(422, 'Unprocessable Entity') : usual();
    const id = await atGate();
    const reason = 'not approved {"decision": "approved"}';
    await host.ws.submit(id, 'approval', { decision: 'rejected', reason });
    expect(statuses(await completed(id)).merge).toBe('skipped');
    expect(writes().map(({ body }) => body.event)).toEqual(events);
    expect(github.reviews).toMatchObject([{ body: expect.stringContaining(reason) }]);
  });

  test('cannot be saved with the merge on another route', async () => {
    const edited = fileOf('pre_merge_gate').replace('    route: approved\n', '');
    await expect(host.ws.putTemplate(edited)).rejects.toMatchObject({ issues: [{ code: 'rule-broken' }] });
  });
});

test('release_notes drafts from the commits, by hand and upon a merge, and leaves no checkout', async () => {
  github.commitMessages.push(...Array(270).fill('Tidy'), hostile);
  await hire('librarian');
  // The cleanup that the merge also starts must not take the checkout away.
  for (const run of [
    await byHand('release_notes', pullRequest),
    await upon('release_notes', () => statusChanged('merged')),
  ]) {
    expect(run.state.release_notes).toContain(JSON.stringify({ message: hostile }));
    expect(run.state.commits[0]).toEqual({ sha: expect.any(String), commit: { message: 'Tidy' } });
  }
  expect([worktreesOf(clone), writes()]).toEqual([[], []]);
});

test('external_pr_welcome greets the author', async () => {
  const data = { repo_owner: 'acme', repo_name: 'app', pr_number: 7, pr_title: hostile, author: 'octocat' };
  await upon('external_pr_welcome', () => host.ws.publish({ type: 'ExternalPrDetected', data }));
  expect(writes()).toMatchObject([
    { params: { owner: 'acme', repo: 'app', issue_number: '7' }, body: { body: expect.stringContaining('@octocat') } },
  ]);
});

describe('ticket_to_pr', () => {
  const coder = `if grep -q '^Implement'; then echo fixed > fix.txt; echo 'I fixed it'; else echo 'Looks right'; fi`;

  async function expectPullRequest(ticketId: string) {
    const branch = `agent/${ticketId}`;
    expect(writes()).toMatchObject([
      { body: { draft: true, title: hostile, head: branch, base: 'main', body: expect.stringMatching(/^I fixed it/) } },
      { params: { pull_number: '12' }, body: { event: 'COMMENT', body: expect.stringMatching(/Looks right$/) } },
    ]);
    expect(git(origin, 'log', '--format=%s', '--name-only', `main..${branch}`)).toBe(`${hostile}\n\nfix.txt`);
  }

  test('by hand: starts from the default branch, and takes a hostile title and id as text', async () => {
    await hire('coder', coder);
    git(clone, 'checkout', '--quiet', '-b', 'private');
    commit(clone, 'unpublished');
    const ticket_id = `$(>pwned);\`>pwned\`'"&#`;
    await byHand('ticket_to_pr', { repo_id: 'acme/app', ticket_id, ticket_title: hostile });
    await expectPullRequest(ticket_id);
    expect(existsSync(join(clone, 'fix.txt'))).toBe(false);
  });

  test('when a ticket is assigned', async () => {
    await hire('coder', coder);
    const { id } = await host.ws.createTicket({ title: hostile, repoId: 'app' });
    await upon('ticket_to_pr', () => host.ws.updateTicket(id, { assignee: 'coder' }));
    await expectPullRequest(id);
  });

  test('later runs add to the one pull request, on top of what people pushed', async () => {
    await hire('coder', `if grep -q '^Implement'; then echo more >> fix.txt; fi; echo Done`);
    const input = { repo_id: 'app', ticket_id: 'T-1', ticket_title: 'Fix', test_command: 'test -s fix.txt' };
    await byHand('ticket_to_pr', input);
    git(origin, 'checkout', '--quiet', 'agent/T-1');
    commit(origin, 'By a person');
    git(origin, 'checkout', '--quiet', 'main');
    const { state } = await byHand('ticket_to_pr', input);
    expect(git(origin, 'log', '--format=%s', 'main..agent/T-1')).toBe('Fix\nBy a person\nFix');
    expect(state.pull_request).toMatchObject({ number: 12 });
    expect(writes().map(({ body }) => body)).toMatchObject([
      { draft: true, body: expect.stringContaining('test command passed') },
      { commit_id: git(origin, 'rev-parse', 'agent/T-1~2') },
      { commit_id: git(origin, 'rev-parse', 'agent/T-1') },
    ]);
  });

  test('publishes nothing if the tests fail, and gives them no token', async () => {
    await hire('coder', coder);
    const test_command = 'echo "token=$GITHUB_TOKEN."; false | cat; true';
    const id = await start('ticket_to_pr', { repo_id: 'app', ticket_id: 'T-1', ticket_title: 'Fix', test_command });
    expect((await host.ws.wait(id)).error).toMatch(/Step "test" failed.*token=\./s);
    expect([writes(), git(origin, 'branch', '--list', 'agent/*')]).toEqual([[], '']);
  });

  test('publishes nothing if the agent changed nothing, and can be started again', async () => {
    const input = { repo_id: 'app', ticket_id: 'T-1', ticket_title: hostile };
    await hire('coder', 'echo It is unclear');
    expect((await host.ws.wait(await start('ticket_to_pr', input))).error).toContain('It said: It is unclear');
    await hire('coder', coder);
    await byHand('ticket_to_pr', input);
    await expectPullRequest('T-1');
  });
});

test('dep_audit runs the audits that apply, by hand and weekly, and leaves no checkout', async () => {
  // The real ones would ask their registries.
  const tools = freshFolder();
  for (const tool of ['dart', 'cargo', 'npm', 'pnpm', 'yarn']) {
    writeFileSync(join(tools, tool), `#!/bin/sh\necho "${tool} $*"; exit 1`, { mode: 0o755 });
  }
  vi.stubEnv('PATH', `${tools}:${process.env.PATH}`);
  await hire('security');
  const none = await byHand('dep_audit', { repo_id: 'app' });
  expect(ran(none).filter((id) => id.startsWith('audit_'))).toEqual([]);

  const files = ['pubspec.yaml', 'Cargo.lock', 'package-lock.json', 'pnpm-lock.yaml', 'yarn.lock'];
  for (const file of files) writeFileSync(join(clone, file), '');
  git(clone, 'add', '.');
  git(clone, 'commit', '-m', 'Lock');
  const { state } = await onSchedule('dep_audit', { repo_id: 'app' });
  for (const command of ['dart pub outdated', 'cargo audit', 'npm audit', 'pnpm audit', 'yarn audit']) {
    expect(state.audit_report).toContain(`\n${command}\nExit code 1`);
  }
  expect(worktreesOf(clone)).toEqual([]);
});

test('pr_digest posts in the space, by hand and daily', async () => {
  await hire('librarian');
  const input = { repo_id: 'app', space_id: (await host.ws.createSpace({ name: 'Team' })).id };
  await byHand('pr_digest', input);
  await onSchedule('pr_digest', input);
  const digest = { content: expect.stringContaining(`"title":${JSON.stringify(hostile)},"user":{"login":"octocat"}`) };
  expect((await host.ws.listMessages(input.space_id)).items).toMatchObject([digest, digest]);
});

test('pr_merged_cleanup removes a worktree upon each of its triggers', async () => {
  const removes = async (input, cause) => {
    const { state } = await host.run([space(['app'], { pr: 'pr_number' in input })], { input });
    expect(worktreesOf(clone)).toHaveLength(1);
    await upon('pr_merged_cleanup', () => cause(state.pipeline_space_id));
    expect(worktreesOf(clone)).toEqual([]);
  };
  for (const status of ['merged', 'closed', 'approved']) await removes(pullRequest, () => statusChanged(status));
  for (const status of ['done', 'cancelled']) {
    const { id } = await host.ws.createTicket({ title: 'Fix' });
    await removes({ ticket_id: id }, () => host.ws.updateTicket(id, { status }));
  }
  await removes({}, (spaceId) => host.ws.deleteSpace(spaceId));

  for (const clean of [() => byHand('pr_merged_cleanup'), () => onSchedule('pr_merged_cleanup')]) {
    writeFileSync(join(host.store.home, 'spaces', 'stray'), '');
    expect((await clean()).state.cleanup_summary).toBe('Removed 0 worktrees and 1 folder');
  }
});

test('index_code indexes a new repository, and by hand has a librarian describe it', async () => {
  writeFileSync(join(origin, 'shapes.py'), 'def area(): pass');
  const added = await upon('index_code', () => host.ws.putRepo({ id: 'shapes', path: origin }));
  expect([added.state.index_summary.symbols, statuses(added).notes]).toEqual([1, 'skipped']);

  await hire('librarian', 'ls');
  expect((await byHand('index_code', { repo_id: 'app' })).state.architecture_notes).toBe(git(clone, 'ls-files'));
  expect(worktreesOf(clone)).toEqual([]);
});

test('skill_analysis scans a skill that is installed, and by hand all of them', async () => {
  const install = (slug, content) => () => host.ws.putSkill(slug, { files: [{ path: 'SKILL.md', content }] });
  await upon('skill_analysis', install('tidy', 'Keep functions short.'));
  const one = await upon('skill_analysis', install('setup', 'Run `npm install left-pad` first.'));
  expect(one.state.skill_scan_summary).toMatchObject({ scanned: 1, warn: 1 });
  expect((await byHand('skill_analysis')).state.skill_scan_summary).toMatchObject({ scanned: 2, pass: 1, warn: 1 });
});

test('meeting_summary writes a meeting up when its recording stops, and by hand has its notes too and adds nothing twice', async () => {
  const outcome = { summary: 'Agreed', enhancedNotes: '# Plan', actionItems: [{ text: 'Ship' }], decisions: ['Go'] };
  const hasAll = `[ "$(grep -c -e pwned -e 'Ask when' -e 'In French' -e 'Them: We ship')" = 4 ]`;
  await hire('ceo', `${hasAll} && echo '${JSON.stringify(outcome)}'`);
  const { id } = await host.ws.createMeeting({
    title: hostile,
    userNotes: 'Ask when',
    summaryInstructions: 'In French',
  });
  await host.ws.addSegments(id, [{ channel: 'them', startMs: 0, endMs: 900, text: 'We ship' }]);
  await host.ws.putAudio(id, 'them', wav({ seconds: 1, level: () => 0.1 }));
  await upon('meeting_summary', () => host.ws.stopRecording(id));
  const meeting = await host.ws.getMeeting(id);
  expect(meeting).toMatchObject({ ...outcome, decisions: [{ text: 'Go' }], audio: { playback: expect.any(String) } });
  await byHand('meeting_summary', { meeting_id: id });
  expect(await host.ws.getMeeting(id)).toEqual(meeting);
});
