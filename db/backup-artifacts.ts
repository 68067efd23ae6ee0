// Takes the artifacts of `<home>/artifacts/<upload>/` into a backup, and out of one. A stored file never changes.
import { link, mkdir, readdir, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { syncTree } from './drivers/embedded.ts';

export const artifactsFolder = 'artifacts';

/** Makes hard links, which take no room, and which keep a file whose run is deleted while the backup is packed. */
export function linkArtifacts(home: string, stage: string): Promise<void> {
  return forEachFile(home, stage, (from, to) => link(from, to).catch(ignoring('EEXIST', 'ENOENT')));
}

/** Adds the backup's artifacts to those of the home, which the database that is moved aside may still need. */
export async function moveArtifacts(stage: string, home: string): Promise<void> {
  await forEachFile(stage, home, rename);
  await syncTree(join(home, artifactsFolder));
}

async function forEachFile(
  from: string,
  to: string,
  place: (from: string, to: string) => Promise<void>,
): Promise<void> {
  const namesIn = async (path: string): Promise<string[]> =>
    (await readdir(join(from, path)).catch(ignoring('ENOENT', 'ENOTDIR'))) ?? [];
  await mkdir(join(to, artifactsFolder), { recursive: true });
  for (const upload of await namesIn(artifactsFolder)) {
    const names = (await namesIn(join(artifactsFolder, upload))).filter((name) => !name.endsWith('.part'));
    for (const path of names.map((name) => join(artifactsFolder, upload, name))) {
      await mkdir(dirname(join(to, path)), { recursive: true });
      await place(join(from, path), join(to, path));
    }
  }
}

function ignoring(...codes: string[]): (error: NodeJS.ErrnoException) => undefined {
  return (error) => {
    if (!codes.includes(error.code ?? '')) throw error;
    return undefined;
  };
}
