// `initdb` takes seconds and most of a gigabyte, so the build runs it once, and each new database starts as a copy.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import type { ReadEntry } from 'tar';
import { packageRoot, readMigrations } from '../../migrate.ts';

/** The archive is named after the migrations in it, so that one from an older build is never taken for it. */
export function readyMadePath(): string {
  const migrations = readMigrations().map(({ hash }) => hash);
  const name = createHash('sha256').update(migrations.join()).digest('hex').slice(0, 16);
  return join(packageRoot(), 'dist/db/ready-made', `${name}.tgz`);
}

/** Gives the tar of a data folder that has the engine's empty tables. A build with `tsc` alone has none. */
export function readReadyMade(): Buffer<ArrayBuffer> | undefined {
  const path = readyMadePath();
  return existsSync(path) ? gunzipSync(readFileSync(path), { chunkSize: 32 * 2 ** 20 }) : undefined;
}

/** Writes that tar into a new folder. `extract` would take twice as long, for checks that only a stranger's tar needs. */
export async function unpackReadyMade(tar: Buffer, folder: string): Promise<void> {
  const { Parser } = await import('tar');
  const entries: { path: string; chunks?: Buffer[] }[] = [];
  const parser = new Parser({ strict: true });
  parser.on('entry', (entry: ReadEntry) => {
    const chunks: Buffer[] = [];
    entries.push({ path: join(folder, entry.path), chunks: entry.type === 'Directory' ? undefined : chunks });
    entry.on('data', (chunk) => chunks.push(chunk));
  });
  await Promise.all([once(parser, 'end'), parser.end(tar)]);

  mkdirSync(folder, { mode: 0o700 });
  for (const { path, chunks } of entries) {
    if (!chunks) mkdirSync(path, { mode: 0o700, recursive: true });
    else writeFileSync(path, Buffer.concat(chunks), { mode: 0o600 });
  }
}
