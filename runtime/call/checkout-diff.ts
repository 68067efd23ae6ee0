// Compares a checkout with the commit that it began at. Commits, staged changes and new files all count.
import { join, relative } from 'node:path';
import type { ChangedFile, Shown } from '../../machines/shown.ts';
import type { GitTrees } from './git-tree.ts';

const maxFiles = 500;
const maxPatchBytes = 64 * 1024;
const maxDiffBytes = 256 * 1024;

/** A change to one file, between two trees of the repository or submodule in `folder`. */
interface Change extends Pick<ChangedFile, 'path' | 'change'> {
  folder: string;
  name: string;
  trees: string[];
}

export async function readDiff(git: GitTrees, top: string, base: string): Promise<Extract<Shown, { type: 'diff' }>> {
  const changes = await listChanges(git, top, base);
  const files: ChangedFile[] = [];
  let bytesLeft = maxDiffBytes;
  for (const each of changes.slice(0, maxFiles)) {
    const { patch, isCut, bytes } = await readPatch(git, each, Math.min(bytesLeft, maxPatchBytes));
    bytesLeft -= bytes;
    files.push({ path: each.path, change: each.change, patch, isCut });
  }
  return { type: 'diff', base, files, unlisted: changes.length - files.length };
}

async function listChanges(git: GitTrees, top: string, base: string): Promise<Change[]> {
  const bases = new Map<string, string>();
  const changes: Change[][] = [];
  // The shortest paths come first, so that a submodule follows the repository that holds it.
  for (const [path, tree] of Object.entries((await git.read(top)).trees).sort(([a], [b]) => a.length - b.length)) {
    const folder = join(top, path);
    const outer = [...bases.keys()].findLast((each) => each === '' || path.startsWith(`${each}/`));
    // A repository that the base does not hold is compared with nothing, so all of its files are new.
    const from =
      outer === undefined
        ? base
        : await git
            .git(join(top, outer), ['rev-parse', '--verify', `${bases.get(outer)}:${relative(outer, path)}`])
            .catch(() => git.git(folder, ['mktree']));
    const trees = [from.trim(), tree];
    bases.set(path, from.trim());
    const listing = await git.git(folder, [
      'diff-tree',
      '-r',
      '-z',
      '--ignore-submodules=none',
      '--name-status',
      ...trees,
    ]);
    changes.push(
      [...listing.matchAll(/(\w)\0([^\0]+)\0/g)].map(([, status, name = '']) => {
        const change = status === 'A' ? 'added' : status === 'D' ? 'deleted' : 'modified';
        return { path: join(path, name), change, folder, name, trees };
      }),
    );
  }
  return changes.flat();
}

async function readPatch(
  git: GitTrees,
  { folder, name, trees }: Change,
  maxBytes: number,
): Promise<Pick<ChangedFile, 'patch' | 'isCut'> & { bytes: number }> {
  if (maxBytes <= 0) return { patch: '', isCut: true, bytes: 0 };
  // With `--text`, a `.gitattributes` in the checkout cannot hide a file's changes by calling it binary.
  const args = ['diff-tree', '-r', '-p', '--text', '--ignore-submodules=none', ...trees, '--', `:(literal)${name}`];
  const output = await git.git(folder, args, { maxBytes });
  if (output === '' || output.includes('\0')) return { patch: '', isCut: true, bytes: 0 };
  const bytes = Buffer.byteLength(output);
  // Only whole lines are kept, because half of a secret would not be masked.
  const lines = output.split('\n').slice(0, -1);
  const firstHunk = lines.findIndex((line) => line.startsWith('@@'));
  const header = firstHunk < 0 ? lines : lines.slice(0, firstHunk);
  const modes = header.filter((line) => /^(old mode|new mode|new file mode (?!100644))/.test(line));
  return { patch: [...modes, ...lines.slice(header.length)].join('\n'), isCut: bytes >= maxBytes, bytes };
}
