import fs from 'node:fs';
import { cp, open, readdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { PGlite } from '@electric-sql/pglite';
import type { Database } from '../database.ts';
import { lockHome } from './home-lock.ts';

/**
 * Backups and restores keep their temporary copies here. Whatever a killed process leaves is removed at the next start.
 */
export function scratchFolder(home: string): string {
  return join(home, 'db.scratch');
}

/** Opens PGlite, which is PostgreSQL compiled to WebAssembly, on the folder `<home>/db`. */
export async function openEmbedded(home: string): Promise<Database> {
  const unlock = await lockHome(home);
  const folder = join(home, 'db');
  let pglite: PGlite;
  try {
    await rm(scratchFolder(home), { recursive: true, force: true });
    if (!fs.existsSync(folder)) await create(folder);
    pglite = await start(folder);
  } catch (error) {
    await unlock();
    throw error;
  }
  return {
    ...(await connect(pglite, unlock)),
    async copyTo(target) {
      // PostgreSQL opens the copy as if after a crash. A fresh checkpoint keeps that recovery short.
      await pglite.exec('checkpoint');
      await pglite.runExclusive(() => cp(folder, target, { recursive: true, mode: fs.constants.COPYFILE_FICLONE }));
    },
  };
}

/**
 * Opens a database that lives only in memory. `close` only lets the process exit, so it can still be used afterwards.
 */
export async function openInMemory(): Promise<Database> {
  const { PGlite } = await import('@electric-sql/pglite');
  const pglite = await PGlite.create();
  // After a query, PostgreSQL sets a timer of ten seconds to write its statistics.
  const close = () =>
    pglite.runExclusive(async () => (pglite.Module as unknown as EmscriptenModule)._clear_setitimer());
  return { ...(await connect(pglite, async () => {})), close };
}

async function connect(pglite: PGlite, unlock: () => Promise<void>): Promise<Database> {
  const { drizzle } = await import('drizzle-orm/pglite');
  const orm = drizzle(pglite);
  const names = new Map<string, Promise<string>>();
  // PGlite's `query` parses and plans every time, so this prepares in SQL.
  const prepare = async (statement: string): Promise<string> => {
    const name = `statement_${names.size}`;
    await pglite.exec(`prepare ${name} as ${statement}`);
    return name;
  };
  return {
    orm,
    exclusive: true,
    async prepared<Row>(statement: string, params: readonly string[]): Promise<Row[]> {
      if (!names.has(statement)) names.set(statement, prepare(statement));
      const literals = params.map((param) => `'${param.replaceAll("'", "''")}'`);
      const [result] = await pglite.exec(
        `execute ${await names.get(statement)}${params.length ? `(${literals})` : ''}`,
      );
      return (result?.rows ?? []) as Row[];
    },
    transaction: (work) => orm.transaction(work),
    // There is no other node to hear from.
    listen: async () => {},
    async close() {
      await pglite.runExclusive(async () => {});
      await pglite.close();
      await unlock();
    },
  };
}

/** Builds the database in another folder and then renames that, so that a crash halfway never leaves a broken one. */
async function create(folder: string): Promise<void> {
  const { PGlite } = await import('@electric-sql/pglite');
  const draft = `${folder}.new`;
  await rm(draft, { recursive: true, force: true });
  await (await PGlite.create(draft)).close();
  await syncTree(draft);
  await rename(draft, folder);
  await sync(dirname(folder));
}

export async function syncTree(folder: string): Promise<void> {
  const paths = ['', ...(await readdir(folder, { recursive: true }))].map((name) => join(folder, name));
  while (paths.length > 0) await Promise.all(paths.splice(0, 64).map(sync));
}

export async function sync(path: string): Promise<void> {
  const file = await open(path, 'r');
  await file.sync().finally(() => file.close());
}

interface EmscriptenModule {
  _clear_setitimer(): void;
  NODEFS: {
    stream_ops: { fsync?: (stream: { nfd?: number; path: string; node: unknown }) => number };
    realPath(node: unknown): string;
  };
}

/**
 * By default PGlite never syncs to disk: it starts PostgreSQL with `-F`, and its file system has no `fsync`. Adding one
 * touches its internals, which is why its version is pinned and a test watches the syncs.
 */
async function start(folder: string): Promise<PGlite> {
  const { PGlite } = await import('@electric-sql/pglite');
  const settings = ['fsync=on', 'wal_sync_method=fsync', 'standard_conforming_strings=on', 'max_wal_size=128MB'];
  const pglite = await PGlite.create(folder, {
    startParams: [
      ...PGlite.defaultStartParams.filter((param) => param !== '-F'),
      ...settings.flatMap((each) => ['-c', each]),
    ],
  });
  const { NODEFS } = pglite.Module as unknown as EmscriptenModule;
  NODEFS.stream_ops.fsync = ({ nfd, node }) => {
    // Only files have a descriptor of their own, and PostgreSQL syncs folders too.
    const descriptor = nfd ?? fs.openSync(NODEFS.realPath(node), 'r');
    fs.fsyncSync(descriptor);
    if (nfd === undefined) fs.closeSync(descriptor);
    return 0;
  };
  return pglite;
}
