import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { onlyEmbedded, restoreBackup } from '../../../db/backup.ts';
import { RunchartError } from '../../../machines/errors.ts';
import { backUpOnLocalServer } from '../connection/local-backup.ts';
import { openOrFindEngine } from '../connection/local-server.ts';
import { ExitCode, UsageError } from '../exit.ts';
import type { Invocation } from '../invocation.ts';
import { note, print, printJson } from '../print/terminal.ts';
import type { Settings } from '../settings.ts';

interface Options {
  force?: boolean;
}

export async function backup(
  { settings, signal, json }: Invocation,
  { force }: Options,
  path: string,
): Promise<number> {
  const home = embeddedHome(settings, 'pg_dump');
  // Opening a missing database would create it, so a job in the wrong folder would silently back up an empty one.
  if (!existsSync(join(home, 'db'))) throw new UsageError(`There is no database in ${home}`);
  const file = resolve(path);
  const options = { replace: force };

  const found = await openOrFindEngine(settings, { moves: 'own' }, signal);
  const writing =
    'localServer' in found
      ? backUpOnLocalServer(found.localServer, file, options, signal)
      : found.engine.backup(file, options).finally(() => found.engine.close());
  await writing.catch(advise({ conflict: 'Add --force to replace it.' }));

  const { size } = await stat(file);
  if (json) printJson({ file, bytes: size });
  else print(`Wrote ${path} (${(size / 2 ** 20).toFixed(1)} MiB)`);
  return ExitCode.ok;
}

export async function restore({ settings, json }: Invocation, { force }: Options, path: string): Promise<number> {
  const home = embeddedHome(settings, 'pg_restore');
  const replaced = await restoreBackup(home, path, force ?? false).catch(
    advise({ conflict: 'Add --force to move it aside and restore.', 'home-locked': 'Stop that process first.' }),
  );
  if (json) printJson({ home, replaced: replaced ?? null });
  else print(`Restored ${path} to ${home}`);
  if (replaced) note(`The database from before is in ${replaced}. Delete it when you no longer need it.`);
  return ExitCode.ok;
}

function embeddedHome({ url, engine }: Settings, tool: 'pg_dump' | 'pg_restore'): string {
  if (url) throw new UsageError("This works on files, so run it on the server's machine, with RUNCHART_URL unset");
  if (engine.databaseUrl) throw onlyEmbedded(tool);
  return engine.home;
}

function advise(advice: Partial<Record<RunchartError['code'], string>>): (error: unknown) => never {
  return (error) => {
    if (error instanceof RunchartError && advice[error.code]) error.message += `. ${advice[error.code]}`;
    throw error;
  };
}
