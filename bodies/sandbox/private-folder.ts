// Each running sandbox has a folder under Runchart's home. It holds the private home and temporary folder, and the
// survey from which the working folder is cleaned, if need be by the next engine after a crash.
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { hostname } from 'node:os';
import { basename, join } from 'node:path';
import { messageOf } from '../../machines/errors.ts';
import { removeFolder } from '../../runtime/contract/remove-folder.ts';
import { cleanGit } from './git/clean.ts';
import type { GitSurvey } from './git/survey.ts';

const surveyFile = 'git.json';

/** In a container, an engine that has restarted may have the same process id as the one that crashed. */
const foldersInUse = new Set<string>();
const closing = new Map<string, Promise<string[]>>();

/** Makes a sandbox's folder. `git` is given unless the sandbox can write nothing in the working folder. */
export function openPrivateFolder(home: string, git: GitSurvey | undefined): string {
  const folder = join(home, 'sandboxes', `${process.pid}@${hostname()}@${randomUUID()}`);
  for (const name of ['home', 'tmp']) mkdirSync(join(folder, name), { recursive: true, mode: 0o700 });
  foldersInUse.add(basename(folder));
  if (git) {
    writeFileSync(join(folder, `${surveyFile}.partial`), JSON.stringify(git));
    renameSync(join(folder, `${surveyFile}.partial`), join(folder, surveyFile));
  }
  return folder;
}

/** Cleans up after a sandbox whose processes have ended, and returns what was removed from its repositories. */
export function closePrivateFolder(folder: string): Promise<string[]> {
  const close = async (): Promise<string[]> => {
    const file = join(folder, surveyFile);
    const removed = existsSync(file) ? await cleanGit(JSON.parse(readFileSync(file, 'utf8'))) : [];
    await rm(file, { force: true });
    // What cannot be removed is harmless, and must not fail every later step.
    await removeFolder(folder).catch(() => {});
    return removed;
  };
  const closed =
    closing.get(folder) ??
    close().finally(() => {
      closing.delete(folder);
      foldersInUse.delete(basename(folder));
    });
  closing.set(folder, closed);
  return closed;
}

/** Cleans up after the sandboxes of engines that died. Call it before git runs where a sandboxed step may have been. */
export async function recoverSandboxes(home: string): Promise<void> {
  const parent = join(home, 'sandboxes');
  for (const name of existsSync(parent) ? readdirSync(parent) : []) {
    if (!isAbandoned(name)) continue;
    await closePrivateFolder(join(parent, name)).catch((cause) => {
      const remedy = `Check the folder that ${join(parent, name, surveyFile)} names, and then delete that file`;
      throw new Error(`The git files of an earlier sandbox could not be cleaned: ${messageOf(cause)}. ${remedy}`, {
        cause,
      });
    });
  }
}

function isAbandoned(name: string): boolean {
  const [pid, host] = name.split('@');
  if (host !== hostname()) return false;
  if (Number(pid) === process.pid) return !foldersInUse.has(name);
  return !existsSync(`/proc/${pid}`);
}
