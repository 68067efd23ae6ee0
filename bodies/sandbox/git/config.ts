import { execFile } from 'node:child_process';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { isWithin, realPathOf } from '../../../runtime/contract/paths.ts';

const execute = promisify(execFile);

/** Ordinary commands write these settings, and none of them makes git run a program or write elsewhere. */
const harmlessKeys = [
  /^core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks|autocrlf|eol|sparsecheckout(cone)?)$/,
  /^extensions\.(objectformat|refstorage|worktreeconfig|relativeworktrees)$/,
  /^(user\.(name|email)|init\.defaultbranch|pull\.(rebase|ff)|push\.(default|autosetupremote)|index\.sparse)$/,
  /^remote\..+\.(url|pushurl|fetch|push|tagopt|mirror|promisor|partialclonefilter)$/,
  /^branch\..+\.(remote|pushremote|merge|rebase)$/,
  /^submodule\.(.+\.)?(url|active|branch)$/,
  /^lfs\.repositoryformatversion$/,
];

/**
 * Removes all but the harmless settings from a config file that a sandboxed step wrote, and returns their keys. It
 * returns undefined for a file that git cannot read or change.
 */
export async function cleanConfig(file: string, checkout: string): Promise<string[] | undefined> {
  const config = (...args: string[]): Promise<{ stdout: string }> =>
    execute('git', ['config', '--no-includes', '--file', file, ...args], { cwd: '/', env: { PATH: process.env.PATH } });
  const isHarmless = (key: string, value: string): boolean => {
    if (key !== 'core.worktree') return harmlessKeys.some((pattern) => pattern.test(key));
    // A submodule's config says where its files are.
    return isWithin(realPathOf(value.startsWith('/') ? value : `${dirname(file)}/${value}`) ?? '', checkout);
  };
  try {
    const { stdout } = await config('--null', '--list');
    const settings = [...stdout.matchAll(/([^\n\0]+)\n?([^\0]*)\0/g)];
    const keys = new Set(settings.flatMap(([, key = '', value = '']) => (isHarmless(key, value) ? [] : key)));
    for (const key of keys) await config('--unset-all', '--', key);
    return [...keys];
  } catch {
    return undefined;
  }
}
