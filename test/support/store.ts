import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { inject, onTestFinished } from 'vitest';
import { createDatabase } from './postgres.ts';

const root = fileURLToPath(new URL('../..', import.meta.url));

/** Where an engine keeps everything. Spread it into `createEngine`'s options. */
export interface Store {
  home: string;
  databaseUrl?: string;
}

/** An empty store on this project's database, for the caller to remove. */
export async function createStore(): Promise<Store> {
  const home = mkdtempSync(join(tmpdir(), 'runchart-home-'));
  const serverUrl = inject('postgresUrl');
  if (serverUrl) return { home, databaseUrl: await createDatabase(serverUrl) };
  cpSync(await pristineDatabase(), join(home, 'db'), { recursive: true });
  return { home };
}

/** A server's databases go with the server. */
export function removeStore({ home }: Store): void {
  rmSync(home, { recursive: true, force: true, maxRetries: 3 });
}

/** An empty store that lasts as long as the current test. */
export async function freshStore(): Promise<Store> {
  const store = await createStore();
  onTestFinished(() => removeStore(store));
  return store;
}

/** An empty folder that lasts as long as the current test. */
export function freshFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'runchart-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Without a full build, creating an embedded database takes seconds. So one is kept for each set of migrations, and copied. */
async function pristineDatabase(): Promise<string> {
  const cache = join(root, 'node_modules/.cache/runchart');
  const pristine = join(cache, schemaHash());
  if (existsSync(pristine)) return pristine;

  mkdirSync(cache, { recursive: true });
  const home = mkdtempSync(join(cache, 'draft-'));
  try {
    const { createEngine } = await import('runchart');
    await (await createEngine({ home })).close();
    renameSync(join(home, 'db'), pristine);
  } catch (error) {
    // Another worker may have finished first.
    if (!existsSync(pristine)) throw error;
  } finally {
    removeStore({ home });
  }
  return pristine;
}

function schemaHash(): string {
  const migrations = join(root, 'db/migrations');
  const files = readdirSync(migrations, { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.(sql|json)$/.test(name))
    .sort()
    .map((name) => join(migrations, name));
  const hash = createHash('sha256');
  for (const file of [...files, join(root, 'node_modules/@electric-sql/pglite/package.json')]) {
    hash.update(readFileSync(file));
  }
  return hash.digest('hex').slice(0, 16);
}
