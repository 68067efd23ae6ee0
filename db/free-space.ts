import { statfs } from 'node:fs/promises';

/** Gives the bytes that are free on a folder's disk, or infinity if its file system does not tell. */
export function freeBytes(folder: string): Promise<number> {
  return statfs(folder).then(
    ({ blocks, bavail, bsize }) => (blocks > 0 ? bavail * bsize : Number.POSITIVE_INFINITY),
    () => Number.POSITIVE_INFINITY,
  );
}
