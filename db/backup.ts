import { createReadStream, createWriteStream, existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { create as pack, type ReadEntry, extract as unpack } from 'tar';
import { messageOf, RunchartError } from '../machines/errors.ts';
import { artifactsFolder, linkArtifacts, moveArtifacts } from './backup-artifacts.ts';
import type { Database } from './database.ts';
import { scratchFolder, sync, syncTree } from './drivers/embedded.ts';
import { lockHome } from './drivers/home-lock.ts';
import { openDatabase } from './open.ts';

/** This file is packed last, so its presence shows that an archive is a Runchart backup and is complete. */
const markerFile = 'runchart-backup';

// On a busy engine each turn of the event loop waits behind queries, so files are read many at once and
// compressed as they come.
const packOptions = { portable: true, strict: true, jobs: 64, maxReadSize: 2 ** 20, gzip: { level: 1 } };

export function onlyEmbedded(tool: 'pg_dump' | 'pg_restore'): RunchartError {
  const example = tool === 'pg_dump' ? '--schema=runchart --format=custom --file=runchart.dump' : 'runchart.dump';
  return new RunchartError(
    'invalid-input',
    `This is for the embedded database. With PostgreSQL, use: ${tool} --dbname="$RUNCHART_DATABASE_URL" ${example}`,
  );
}

/**
 * Writes the embedded database and the home's artifacts as a .tar.gz. Queries wait while the database's files are
 * copied, but not while they are packed.
 */
export async function writeBackup(database: Database, home: string, file: string, replace: boolean): Promise<void> {
  if (!database.copyTo) throw onlyEmbedded('pg_dump');
  if (!replace && existsSync(file)) throw new RunchartError('conflict', `${file} exists already`);
  await mkdir(scratchFolder(home), { recursive: true });
  const stage = await mkdtemp(join(scratchFolder(home), 'backup-'));
  const draft = `${file}.${stage.slice(-6)}.part`;
  try {
    // A run may be deleted just after the copy, or store its artifacts just before it, so they are linked on both sides.
    await linkArtifacts(home, stage);
    await database.copyTo(join(stage, 'db'));
    await linkArtifacts(home, stage);
    await writeFile(join(stage, markerFile), '');
    const output = createWriteStream(draft, { mode: 0o600, flush: true });
    await pipeline(pack({ cwd: stage, ...packOptions }, ['db', artifactsFolder, markerFile]), output);
    await rename(draft, file);
    await sync(dirname(file));
  } catch (error) {
    throw new RunchartError('invalid-input', `Cannot write the backup ${file}: ${messageOf(error)}`, { cause: error });
  } finally {
    await rm(stage, { recursive: true, force: true });
    if (existsSync(draft)) await rm(draft);
  }
}

/**
 * Replaces the home's database with a backup, after unpacking that in a scratch folder and checking that it opens.
 * Returns the folder to which the previous database was moved, if there was one.
 */
export async function restoreBackup(home: string, file: string, replace: boolean): Promise<string | undefined> {
  await mkdir(home, { recursive: true, mode: 0o700 });
  const unlock = await lockHome(home);
  const folder = join(home, 'db');
  const stage = scratchFolder(home);
  try {
    const previousFolder = existsSync(folder)
      ? `${folder}.before-${new Date().toISOString().replace(/[-:.]/g, '')}`
      : undefined;
    if (previousFolder && !replace) throw new RunchartError('conflict', `${home} has a database already`);
    await rm(stage, { recursive: true, force: true });
    await mkdir(stage);
    await unpackInto(stage, file);
    await syncTree(join(stage, 'db'));
    await moveArtifacts(stage, home);
    if (previousFolder) await rename(folder, previousFolder);
    await rename(join(stage, 'db'), folder);
    await sync(home);
    return previousFolder;
  } finally {
    await rm(stage, { recursive: true, force: true });
    await unlock();
  }
}

async function unpackInto(stage: string, file: string): Promise<void> {
  const isFileOrFolder = (_path: string, entry: unknown): boolean =>
    ['File', 'Directory'].includes((entry as ReadEntry).type);
  try {
    await pipeline(
      createReadStream(file),
      createGunzip(),
      unpack({ cwd: stage, strict: true, sync: true, preserveOwner: false, filter: isFileOrFolder }),
    );
    if (![markerFile, 'db/PG_VERSION'].every((name) => existsSync(join(stage, name)))) {
      throw new Error('it is not a backup of Runchart');
    }
    await (await openDatabase({ home: stage, idleTransactionMs: 0 })).close();
  } catch (error) {
    if (error instanceof RunchartError) throw error;
    const message = `Cannot restore ${file}: ${messageOf(error)}. Nothing was changed`;
    throw new RunchartError('invalid-input', message, { cause: error });
  }
}
