import type { Git, Reporter } from './git.ts';

/**
 * Warns of files whose `.gitattributes` name a filter that is not configured. Git checks those out as they are stored,
 * and says nothing: a git-crypt file is ciphertext, and a Git LFS file is a pointer.
 */
export async function warnOfMissingFilters(worktree: Git, name: string, reporter: Reporter): Promise<void> {
  // This pathspec leaves out every file that has no `filter` attribute.
  const paths = await worktree.run('ls-files', '-z', '--', '.', ':(exclude,attr:!filter)');
  if (!paths) return;
  const attributes = await worktree.runWithInput(paths, 'check-attr', '-z', '--stdin', 'filter');
  const examples = new Map<string, string>();
  for (const [, path = '', filter = ''] of attributes.matchAll(/([^\0]*)\0filter\0([^\0]*)\0/g)) {
    if (!['set', 'unset', 'unspecified', ''].includes(filter) && !examples.has(filter)) examples.set(filter, path);
  }
  for (const [filter, path] of examples) {
    const isSet = (key: string): Promise<string | undefined> => worktree.ask('config', `filter.${filter}.${key}`);
    if ((await isSet('process')) || (await isSet('smudge')) || (await isSet('clean'))) continue;
    const remedy = filter === 'lfs' ? 'Install Git LFS and run "git lfs install"' : 'Set the filter up in a step';
    reporter.warn(
      `Files of ${name}, such as ${path}, need the git filter "${filter}", which is not configured. ` +
        `They hold what git stores, which may be ciphertext or a pointer. ${remedy}`,
    );
  }
}
