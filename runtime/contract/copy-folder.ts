import { constants } from 'node:fs';
import { cp, lstat } from 'node:fs/promises';

/** Copies a folder in which scripts have worked, without what `skips` names. Sockets and pipes cannot be copied. */
export async function copyFolder(from: string, to: string, skips?: (target: string) => boolean): Promise<void> {
  const filter = async (path: string, target: string): Promise<boolean> => {
    const found = await lstat(path);
    return !found.isSocket() && !found.isFIFO() && !skips?.(target);
  };
  const mode = constants.COPYFILE_FICLONE;
  await cp(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true, mode, filter });
}
