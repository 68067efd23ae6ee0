import { createHash } from 'node:crypto';
import { realpath } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { keptSecret } from '../cli/connection/private-file.ts';

/**
 * Returns the name of the worker that has this home. It stays the same across a restart, because the files do. It changes
 * if the home is emptied, or is copied to another machine or folder.
 */
export async function workerIdOf(home: string): Promise<string> {
  const parts = [await keptSecret(join(home, 'worker-id')), hostname(), await realpath(home)];
  const hash = createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 10);
  return `${hostname()
    .replace(/[^\w.-]/g, '_')
    .slice(0, 60)}-${hash}`;
}
