import { execFileSync } from 'node:child_process';
import { realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freshFolder, type useEngine } from '../support/index.ts';

const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];

export function git(cwd: string, ...args: string[]): string {
  return execFileSync('git', [...author, ...args], { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();
}

/** Commits this text as `file.txt`, and gives the commit. */
export function commit(folder: string, text: string): string {
  writeFileSync(join(folder, 'file.txt'), text);
  git(folder, 'add', 'file.txt');
  git(folder, 'commit', '-m', text);
  return git(folder, 'rev-parse', 'HEAD');
}

/** A repository with one commit on `main`, which lasts as long as the test. */
export function freshRepo(): string {
  const folder = realpathSync(freshFolder());
  git(folder, 'init', '--initial-branch=main');
  commit(folder, 'first');
  return folder;
}

/** Gives the pull request a new head that is on no branch, as one from a fork is. */
export function pushToPull(origin: string, number: number, text: string): string {
  return publish(origin, `refs/pull/${number}/head`, text);
}

/** The folders of the repository's other worktrees. */
export function worktreesOf(repo: string): string[] {
  const listed = git(repo, 'worktree', 'list', '--porcelain').matchAll(/^worktree (.*)/gm);
  return [...listed].slice(1).map(([, folder]) => folder as string);
}

export const space = (repoIds: string[], extras: object = {}, fields: object = {}) => ({
  ...{ id: 'space', bodyKey: 'messaging.createSpace', repoIds, extras },
  ...fields,
});

/** Points a ref at a new commit of this text, which starts from `main`. It gives the commit. */
export function publish(origin: string, ref: string, text: string): string {
  git(origin, 'checkout', '--detach', 'main');
  const head = commit(origin, text);
  git(origin, 'update-ref', ref, head);
  git(origin, 'checkout', 'main');
  return head;
}

export const commitScript = (text: string) => `echo ${text} >file.txt && git ${author.join(' ')} commit -qam Work`;

/** Runs a script in a new space, and cleans the space up. `out` is the script's output, or else the run's error. */
export async function build(host: ReturnType<typeof useEngine>, entry: string, script = 'cat file.txt') {
  const run = await host.run([
    space([entry], {}, { outputKey: 'space_id' }),
    { id: 'look', after: 'space', script, outputKey: 'out', extras: { cwd: '{{repo_local_path}}' } },
    { id: 'tidy', after: 'look', bodyKey: 'repos.cleanup' },
  ]);
  return { id: run.id, out: run.error ?? run.state.out, warnings: run.warnings };
}

/** Gives the text of `file.txt` on each branch that a run's warnings say was saved. */
export function savedIn({ warnings }: { warnings: string[] }): string[] {
  return warnings.map((warning) => {
    const [, branch, repo] = /saved on the branch (\S+) in (.+)/.exec(warning) ?? [];
    return repo ? git(repo, 'show', `${branch}:file.txt`) : warning;
  });
}
