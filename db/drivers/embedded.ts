import fs from 'node:fs';
import { cp, open, readdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { PGlite } from '@electric-sql/pglite';
import { RunchartError } from '../../machines/errors.ts';
import type { Database } from '../database.ts';
import { freeBytes } from '../free-space.ts';
import { OutageLog } from '../outage-log.ts';
import type { Instance, InstanceOptions } from './embedded/instance.ts';
import { readReadyMade, unpackReadyMade } from './embedded/ready-made.ts';
import type { Supervisor } from './embedded/supervisor.ts';
import { lockHome } from './home-lock.ts';

const newDatabaseBytes = 48 * 2 ** 20;

/**
 * Backups and restores keep their temporary copies here. Whatever a killed process leaves is removed at the next start.
 */
export function scratchFolder(home: string): string {
  return join(home, 'db.scratch');
}

/** Opens PGlite, which is PostgreSQL compiled to WebAssembly, on the folder `<home>/db`. */
export async function openEmbedded(home: string, { isShortLived = false } = {}): Promise<Database> {
  const unlock = await lockHome(home);
  const folder = join(home, 'db');
  let supervisor: Supervisor;
  try {
    await rm(scratchFolder(home), { recursive: true, force: true });
    if (!fs.existsSync(folder)) {
      await requireRoom(home);
      await create(folder);
    }
    supervisor = await start({ folder, isShortLived });
  } catch (error) {
    await unlock();
    throw error;
  }
  return {
    ...(await connect(supervisor)),
    async copyTo(target) {
      const pglite = await supervisor.running();
      // PostgreSQL opens the copy as if after a crash. A fresh checkpoint keeps that recovery short.
      await pglite.exec('checkpoint');
      await pglite.runExclusive(async () => {
        // After a crash another PostgreSQL may be writing to the folder.
        if (pglite.crash) throw pglite.crash;
        await cp(folder, target, { recursive: true, mode: fs.constants.COPYFILE_FICLONE });
      });
    },
    close: () => supervisor.stop().finally(unlock),
  };
}

/**
 * Opens a database that lives only in memory. `close` only lets the process exit, so it can still be used afterwards.
 */
export async function openInMemory(): Promise<Database> {
  const supervisor = await start({ isShortLived: true });
  const pglite = await supervisor.running();
  return { ...(await connect(supervisor)), close: () => pglite.runExclusive(async () => pglite.clearTimers()) };
}

/** A new database that ran out of room halfway would leave the disk full, and PGlite would not say why it failed. */
async function requireRoom(home: string): Promise<void> {
  if ((await freeBytes(home)) >= newDatabaseBytes) return;
  const message = `A new embedded database needs ${newDatabaseBytes / 2 ** 20} MiB of free space on the disk of ${home}`;
  throw new RunchartError('storage-unavailable', message);
}

async function start(options: InstanceOptions): Promise<Supervisor> {
  const [{ Instance }, { Supervisor }] = await Promise.all([
    import('./embedded/instance.ts'),
    import('./embedded/supervisor.ts'),
  ]);
  return new Supervisor(await Instance.start(options), options);
}

async function connect(supervisor: Supervisor): Promise<Omit<Database, 'close'>> {
  const { drizzle } = await import('drizzle-orm/pglite');
  const outages = new OutageLog();
  const use = <Result>(work: (pglite: Instance) => Promise<Result>): Promise<Result> =>
    supervisor.running().then(work).catch(outages.rethrow);
  const client: Pick<PGlite, 'query' | 'transaction'> = {
    query: (...statement) => use((pglite) => pglite.query(...statement)),
    transaction: (work) => use((pglite) => pglite.transaction(work)),
  };
  const orm = drizzle({ client: client as PGlite });
  const prepared = <Row>(statement: string, params: readonly string[]): Promise<Row[]> =>
    use((pglite) => pglite.execPrepared<Row>(statement, params));
  return {
    orm,
    outages,
    exclusive: true,
    prepared,
    heartbeat: prepared,
    transaction: (work) => orm.transaction(work),
    // There is no other node to hear from.
    listen: async () => {},
  };
}

/** Builds the database in another folder and then renames that, so that a crash halfway never leaves a broken one. */
async function create(folder: string): Promise<void> {
  const draft = `${folder}.new`;
  await rm(draft, { recursive: true, force: true });
  const readyMade = readReadyMade();
  if (readyMade) {
    await unpackReadyMade(readyMade, draft);
  } else {
    const { PGlite } = await import('@electric-sql/pglite');
    await (await PGlite.create(draft)).close();
  }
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
