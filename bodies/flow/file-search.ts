import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { isAbsolute, join, resolve } from 'node:path';

const skippedFolders = new Set(['.git', 'node_modules', 'build', '.dart_tool']);

/** Checks whether one of the paths exists, starting from `base` or, with `recursive`, from any folder below it. */
export async function anyFileExists(
  base: string,
  paths: readonly string[],
  { recursive, signal }: { recursive: boolean; signal: AbortSignal },
): Promise<boolean> {
  if (paths.some((path) => existsSync(resolve(base, path)))) return true;
  const relative = paths.filter((path) => !isAbsolute(path));
  if (!recursive || relative.length === 0) return false;

  // The list grows during the loop, so shallow folders come first. Links are not followed, because they may form a
  // cycle.
  const folders = [base];
  for (const folder of folders) {
    signal.throwIfAborted();
    // A folder that has been removed or cannot be read counts as empty.
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
    if (relative.some((path) => existsSync(join(folder, path)))) return true;
    for (const entry of entries) {
      if (entry.isDirectory() && !skippedFolders.has(entry.name)) folders.push(join(folder, entry.name));
    }
  }
  return false;
}
