import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { link, mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';

export function newSecret(): string {
  return randomBytes(32).toString('base64url');
}

/** Writes a file that only its owner can read, and that no reader sees half-written. */
export async function writePrivateFile(path: string, text: string, existing: 'replace' | 'keep'): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${randomBytes(6).toString('hex')}`;
  try {
    await writeFile(draft, text, { mode: 0o600, flush: true });
    await (existing === 'replace' ? rename : link)(draft, path);
  } catch (error) {
    if (existing === 'replace' || (error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  } finally {
    await rm(draft, { force: true });
  }
}

/** Reads the secret in a file, and creates the file on first use. */
export async function keptSecret(path: string): Promise<string> {
  if (!existsSync(path)) await writePrivateFile(path, `${newSecret()}\n`, 'keep');
  return (await readFile(path, 'utf8')).trim();
}
