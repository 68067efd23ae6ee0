import { execFileSync } from 'node:child_process';
import { realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freshFolder } from '../support/index.ts';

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
  git(origin, 'checkout', '--detach', 'main');
  const head = commit(origin, text);
  git(origin, 'update-ref', `refs/pull/${number}/head`, head);
  git(origin, 'checkout', 'main');
  return head;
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
