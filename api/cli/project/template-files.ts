import { readdir, realpath, stat } from 'node:fs/promises';
import { join, relative, resolve } from 'node:path';
import { messageOf } from '../../../machines/errors.ts';
import type { TemplateFileError } from '../template-file.ts';
import type { Project } from './project.ts';

export interface Listing {
  /** Each file's path, with a stamp that changes whenever the file is written or replaced. */
  files: Map<string, string>;
  errors: TemplateFileError[];
}

/** Lists the files that `templates` names, and the YAML and JSON files in and below its folders. */
export async function listTemplateFiles(project: Project): Promise<Listing> {
  const listing: Listing = { files: new Map(), errors: [] };
  // Symbolic links can reach one file by two paths, or form a cycle.
  const visited = new Set<string>();

  async function visit(path: string, entry: number, isNamed: boolean): Promise<void> {
    try {
      const [found, real] = await Promise.all([stat(path), realpath(path)]);
      const isTemplate = found.isFile() && (isNamed || /\.(ya?ml|json)$/i.test(path));
      if (!(isTemplate || found.isDirectory()) || visited.has(real) || path === resolve(project.file)) return;
      visited.add(real);
      if (isTemplate) {
        listing.files.set(relative('', path), [found.ino, found.size, found.mtimeMs, found.ctimeMs].join());
        return;
      }
      // Editors keep their drafts and locks in hidden files.
      const names = (await readdir(path)).filter((name) => !name.startsWith('.') && name !== 'node_modules');
      for (const name of names.sort()) await visit(join(path, name), entry, false);
    } catch (error) {
      const isGone = (error as NodeJS.ErrnoException).code === 'ENOENT';
      if (isGone && !isNamed) return;
      const problem = isGone ? 'does not exist' : `cannot be read: ${messageOf(error)}`;
      listing.errors.push(project.errorAt(['templates', entry], `${relative('', path)} ${problem}.`));
    }
  }

  for (const [entry, path] of project.templates.entries()) await visit(path, entry, true);
  return listing;
}
