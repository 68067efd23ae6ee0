import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { loopbackOnly, namespaceProblem } from '../../bench/peers.ts';
import { freshFolder, freshStore, stepOf } from '../../support/index.ts';

const isInstalled = existsSync(join(import.meta.dirname, 'node_modules/@qwen-code/qwen-code'));
const problem = isInstalled
  ? await namespaceProblem().then((reason) => reason && `it needs a network namespace (${reason})`)
  : 'it is not installed (npm install --no-save --prefix test/agents/real --ignore-scripts --omit=optional)';
if (problem) {
  const notice = `The test with a real coding agent is left out: ${problem}`;
  if (process.env.RUNCHART_TEST_REQUIRE_AGENT === '1') throw new Error(notice);
  process.stderr.write(`${notice}\n`);
}

test.skipIf(problem)(
  'Qwen Code edits a worktree, and in a review space may not',
  { timeout: 180_000 },
  async ({ signal }) => {
    const [program, ...args] = [...loopbackOnly, process.execPath, join(import.meta.dirname, 'scenario.mjs')];
    const env = { PATH: process.env.PATH, HOME: freshFolder() };
    const { stdout } = await execa(program, [...args, (await freshStore()).home], {
      env,
      extendEnv: false,
      cancelSignal: signal,
    });
    const { chat, review, original } = JSON.parse(stdout);

    expect(chat.run.error).toBeNull();
    expect(stepOf(chat.paused, 'approve').waitingFor.prompt).toBe('Commit this? Mend the greeting');
    expect(chat.commit).toMatch(/^Mend the greeting\n.*\n-Helo\n\+Hello\n$/s);
    expect(chat.log).toMatch(/\[qwen\] edit: .*greeting.txt/);
    // Five requests to the model, of 1,000 tokens in and 100 out.
    expect(chat.run).toMatchObject({ status: 'completed', tokens: 5500, costCents: 10 });
    expect(original).toBe('Helo\n');

    expect(review.log).toMatch(/\[qwen\] denied, since it works in review mode: .*greeting.txt/);
    expect(review.file).toBe('Helo\n');
    expect(review.run.error).toMatch(/^Step "test" failed/);
  },
);
