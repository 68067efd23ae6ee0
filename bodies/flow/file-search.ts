import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { isAbsolute, join, resolve } from 'node:path';

const skippedFolders = new Set(['.git', 'node_modules', 'build', '.dart_tool']);

/** Whether one of the paths exists, starting from `base` or, with `recursive`, from any folder below it. */
export async function anyFileExists(
  base: string,
  paths: readonly string[],
  { recursive, signal }: { recursive: boolean; signal: AbortSignal },
): Promise<boolean> {
  if (paths.some((path) => existsSync(resolve(base, path)))) return true;
  const relative = paths.filter((path) => !isAbsolute(path));
  if (!recursive || relative.length === 0) return false;

  // The list grows as it is walked, so shallow folders come first. Links are not followed: they may form a circle.
  const folders = [base];
  for (const folder of folders) {
    signal.throwIfAborted();
    // A folder that is gone or closed to us shows no files.
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
    if (relative.some((path) => existsSync(join(folder, path)))) return true;
    for (const entry of entries) {
      if (entry.isDirectory() && !skippedFolders.has(entry.name)) folders.push(join(folder, entry.name));
    }
  }
  return false;
}
