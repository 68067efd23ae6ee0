import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { lstatOf, realPathOf } from '../../../runtime/contract/paths.ts';
import type { Mount } from '../files/mounts.ts';
import { type GitSurvey, sharedEntries } from './survey.ts';

/** Returns the mounts that let git work in the surveyed repositories, while their hooks and config stay read-only. */
export function gitMounts({ folder, top, gitFolders, pointers }: GitSurvey, type: 'read' | 'write'): Mount[] {
  // Without the rest of the checkout, git would take its files for deleted.
  const checkout: Mount[] = top === folder ? [] : [{ type: 'read', path: top }];
  const repositories = gitFolders.flatMap(({ path, controls, common }): Mount[] => {
    if (type === 'read') return [{ type, path: common ?? path }];
    const fixed = [...controls, 'gitdir', 'worktrees'].map((name) => join(path, name));
    return [...(common ? commonMounts(common) : []), { type, path }, ...readOnly(fixed)];
  });
  // A linked worktree inside the working folder stays writable, since its mount lies deeper than `worktrees`.
  return [...checkout, ...repositories, ...readOnly(Object.keys(pointers))];
}

/**
 * Git makes lock files at the top of the folder that all worktrees share, and a file there can also redirect the whole
 * repository. So the top is a scratch folder, into which the real entries are mounted one by one.
 */
function commonMounts(common: string): Mount[] {
  // Otherwise git would create these in the scratch folder, and the refs and reflogs in them would be lost.
  writeFileSync(join(common, 'packed-refs'), '', { flag: 'a' });
  mkdirSync(join(common, 'logs'), { recursive: true });
  const entries = readdirSync(common)
    .filter((name) => !name.endsWith('.lock'))
    .flatMap((name): Mount[] => {
      const path = join(common, name);
      const real = realPathOf(path);
      if (real !== path) return real ? [{ type: 'read', path, source: real }] : [];
      return [{ type: sharedEntries.includes(name) ? 'write' : 'read', path }];
    });
  return [
    { type: 'scratch', path: common },
    ...entries,
    ...readOnly([join(common, 'objects/info')]),
    // A shallow fetch would keep its commits but lose its note of where they end. With the lock taken, it fails.
    { type: 'scratch', path: join(common, 'shallow.lock') },
  ];
}

function readOnly(paths: string[]): Mount[] {
  return paths.filter((path) => lstatOf(path)?.isSymbolicLink() === false).map((path) => ({ type: 'read', path }));
}
