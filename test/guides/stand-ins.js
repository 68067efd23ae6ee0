// Some guides need a coding agent or GitHub. These functions, by guide, put local stand-ins in their place.
// Each may return `env`, which is added to the shell's, and `verify`, which is called once the guide has been followed.
import assert from 'node:assert/strict';
import { createHmac } from 'node:crypto';
import { chmod } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { execa } from 'execa';
import { tsImport } from 'tsx/esm/api';

/**
 * Installs the scripted agent under Claude Code's name. It takes the first reply whose key is in its prompt. It is bundled
 * into one file, because a sandbox hides this repository from it.
 */
async function installAgent(bin, replies) {
  const outfile = join(bin, 'claude-agent-acp');
  const settings = `process.argv[2] = 'acp'; process.env.AGENT_REPLIES = ${JSON.stringify(JSON.stringify(replies))};`;
  await build({
    entryPoints: [fileURLToPath(new URL('../agents/agent.mjs', import.meta.url))],
    external: ['@modelcontextprotocol/client'],
    banner: { js: `#!/usr/bin/env node\n${settings}` },
    ...{ outfile, bundle: true, platform: 'node', format: 'esm' },
  });
  await chmod(outfile, 0o755);
  return { ANTHROPIC_API_KEY: 'made-up-key' };
}

const charge = { update: { sessionUpdate: 'usage_update', used: 1, size: 2, cost: { amount: 0.1, currency: 'USD' } } };

const firstMedian = 'export const median = (list) => list.toSorted((a, b) => a - b)[list.length >> 1];\n';
const correctMedian = `// app/median.mjs
export function median(list) {
  const sorted = list.toSorted((a, b) => a - b);
  return (sorted[(list.length - 1) >> 1] + sorted[list.length >> 1]) / 2;
}
`;

/** Delivers GitHub's own example of an opened pull request, as number 7 of acme/app. */
async function deliverPullRequest(url, secret) {
  const examples = createRequire(import.meta.url)('@octokit/webhooks-examples');
  const opened = examples
    .find(({ name }) => name === 'pull_request')
    .examples.find(({ action }) => action === 'opened');
  const body = JSON.stringify({
    ...opened,
    number: 7,
    pull_request: { ...opened.pull_request, number: 7, draft: false, author_association: 'MEMBER' },
    repository: { ...opened.repository, name: 'app', full_name: 'acme/app', owner: { login: 'acme' } },
  });
  const signature = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
  const headers = { 'X-GitHub-Event': 'pull_request', 'X-Hub-Signature-256': signature };
  assert.equal((await fetch(url, { method: 'POST', headers, body })).status, 202);
}

/** Makes the repository acme/app with pull request 7, and has git take it for GitHub's. */
async function makePullRequest(home) {
  const script = `
    git init --quiet app && cd app
    echo 'export const price = (cents) => cents;' > price.mjs
    git add . && git commit --quiet --message 'Add prices'
    git switch --quiet --create discount
    echo 'export const price = (cents, percent) => cents - cents * percent;' > price.mjs
    git commit --quiet --all --message 'Add discounts'
    git update-ref refs/pull/7/head HEAD
    git switch --quiet --detach main && git merge --quiet --no-ff --no-edit discount
    git update-ref refs/pull/7/merge HEAD
    git switch --quiet main
    git config --global url."$PWD".insteadOf https://github.com/acme/app.git
    git rev-parse discount`;
  const { stdout } = await execa('bash', ['-ec', script], { cwd: home, env: { HOME: home } });
  return stdout;
}

export const standIns = {
  'agent-loop': async ({ bin }) => ({
    // The first attempt is wrong. The second is made only if the prompt has the tests' failure.
    env: await installAgent(bin, {
      AssertionError: [
        { write: ['median.mjs', correctMedian] },
        { say: 'Sort numbers by value, and average the middle pair' },
        charge,
      ],
      '': [{ write: ['median.mjs', firstMedian] }, { say: 'Sort numbers by value' }, charge],
    }),
  }),

  async 'pull-request-review'({ t, home, bin }) {
    const { startGitHub, token } = await tsImport('../github/server.ts', import.meta.url);
    const { github, problems, close } = await startGitHub();
    t.after(close);
    const head = await makePullRequest(home);
    const content = 'The discount is not divided by 100, so 10 percent off gives a negative price.';
    const finding = { type: 'bug', priority: 'p0', confidence: 0.9, file: 'price.mjs', line: 1, content };
    const agent = await installAgent(bin, {
      'cents * percent': [{ call: ['add_review_node', finding] }, { say: content }, charge],
    });
    return {
      env: { ...agent, GITHUB_API_URL: github.url, GITHUB_TOKEN: token },
      async verify({ shell, values }) {
        await deliverPullRequest(values.url, (await shell.run('printf %s "$GITHUB_HOOK_SECRET"')).output());
        while (github.reviews.length < 2) await pause(50, undefined, { signal: t.signal });
        const posted = github.requests.filter(({ method }) => method === 'POST').map(({ body }) => body);
        for (const { commit_id, body } of posted) assert.deepEqual([commit_id, body.includes(content)], [head, true]);
        assert.deepEqual([posted.length, problems], [2, []]);
      },
    };
  },
};
