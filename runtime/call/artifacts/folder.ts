// Reads and writes single files of a folder whose content is not trusted. No path or link leads out of it.
import { randomUUID } from 'node:crypto';
import { constants, type FileHandle, lstat, mkdir, open, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type ArtifactFile, isGitFolder, pathProblem } from '../../../machines/artifact.ts';
import { verified } from '../../contract/checksum.ts';
import { isWithin } from '../../contract/paths.ts';

export interface Folder {
  /** This is the folder's real path. */
  path: string;
  /** These files and folders are the engine's own. Even where they lie inside, they are neither read nor written. */
  reserved: readonly string[];
}

export function isReserved({ reserved }: Folder, path: string): boolean {
  return reserved.some((each) => isWithin(path, each));
}

function requireInside(folder: Folder, path: string, real: string): void {
  const subject = JSON.stringify(path);
  if (!isWithin(real, folder.path)) throw new Error(`${subject} leads through a link to a place outside the folder`);
  if (isReserved(folder, real) || real.slice(folder.path.length).split('/').some(isGitFolder))
    throw new Error(`${subject} leads to files of the engine or of git`);
}

/** Another step may swap a folder for a link at any moment. Linux, where sandboxes run, tells what was really opened. */
function realPathOfOpen(file: FileHandle, path: string): Promise<string> {
  return realpath(process.platform === 'linux' ? `/proc/self/fd/${file.fd}` : path);
}

/** Opens a regular file, or the one that a link inside the folder leads to. */
export async function openForReading(folder: Folder, path: string): Promise<FileHandle> {
  const real = await realpath(join(folder.path, path)).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT' && error.code !== 'ELOOP') throw error;
    const problem = path.includes('\ufffd')
      ? 'has a name that is not UTF-8'
      : 'is a broken link, or has just been removed';
    throw new Error(`${JSON.stringify(path)} ${problem}. Leave it out with a glob that starts with "!"`);
  });
  requireInside(folder, path, real);
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const file = await open(real, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
  try {
    requireInside(folder, path, await realPathOfOpen(file, real));
    if ((await file.stat()).isFile()) return file;
    throw new Error(`${JSON.stringify(path)} is a link, and not to a regular file. Leave it out with "!${path}"`);
  } catch (error) {
    await file.close();
    throw error;
  }
}

/** Replaces the file, or a link in its place, in one step and only once its checksum has matched. */
export async function writeArtifact(
  folder: Folder,
  artifact: ArtifactFile,
  read: () => Promise<AsyncIterable<Uint8Array>>,
): Promise<void> {
  const { path, mode } = artifact;
  const problem = pathProblem(path);
  if (problem) throw new Error(`${JSON.stringify(path)} ${problem}`);
  const target = join(folder.path, path);
  requireInside(folder, path, target);
  await makeParents(folder, path);
  const draft = join(dirname(target), `.runchart-${randomUUID()}.part`);
  const file = await open(draft, 'wx', 0o600);
  try {
    requireInside(folder, path, await realPathOfOpen(file, draft));
    await writeFile(file, verified(await read(), artifact));
    await file.chmod(mode & 0o777);
    // A program cannot be executed while it is open for writing.
    await file.close();
    await rename(draft, target);
  } catch (error) {
    await file.close();
    await rm(draft, { force: true });
    throw error;
  }
}

async function makeParents(folder: Folder, path: string): Promise<void> {
  let parent = '';
  for (const name of path.split('/').slice(0, -1)) {
    parent = join(parent, name);
    await mkdir(join(folder.path, parent)).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'EEXIST') throw error;
    });
    if (!(await lstat(join(folder.path, parent))).isDirectory())
      throw new Error(`${JSON.stringify(path)} needs the folder ${JSON.stringify(parent)}, which is a link or a file`);
  }
}
