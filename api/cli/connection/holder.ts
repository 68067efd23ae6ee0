import { readFile, rm } from 'node:fs/promises';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { RunchartError } from '../../../machines/errors.ts';
import type { Engine, EngineOptions } from '../../engine.ts';
import type { ServerAddress } from '../../http/transport.ts';
import { note } from '../print/terminal.ts';
import type { Settings } from '../settings.ts';
import { newSecret, writePrivateFile } from './private-file.ts';

/** The process that has the embedded database open, and so takes the commands of all others. */
export interface Holder extends ServerAddress {
  pid: number;
}

/** Long enough for a holder to create its database on a busy machine. */
const patienceMs = 20_000;
const quietMs = 5000;

const holderFile = (home: string): string => join(home, 'holder.json');

/** Who is at this terminal, to record with an answer. */
export function localUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a user id that has no name.
    return `uid ${process.getuid?.()}`;
  }
}

/** Opens an engine, or gives the process that already holds the database. */
export async function engineOrHolder(
  { engine: options, project }: Settings,
  ownOptions: EngineOptions,
  signal: AbortSignal,
): Promise<{ engine: Engine } | { holder: Holder }> {
  const began = performance.now();
  let told = false;
  for (;;) {
    const holder = options.databaseUrl ? undefined : await findHolder(options.home, signal);
    if (holder) return { holder };
    signal.throwIfAborted();
    const [{ createEngine }, { loadModules }] = await Promise.all([
      import('../../create-engine.ts'),
      import('../project/modules.ts'),
    ]);
    try {
      return { engine: await createEngine({ ...options, ...ownOptions, ...(await loadModules(project)) }) };
    } catch (error) {
      if (!(error instanceof RunchartError && error.code === 'home-locked')) throw error;
      // The lock comes before the address and outlasts it, so its owner may be starting or about to leave.
      const waited = performance.now() - began;
      if (waited > patienceMs) {
        const advice =
          'That process takes no commands. If it serves the HTTP API, set RUNCHART_URL and RUNCHART_TOKEN.';
        throw new RunchartError('home-locked', `${error.message}\n${advice}`, { cause: error });
      }
      if (waited > quietMs && !told) note(`Waiting for the process that holds ${options.home}`);
      told = waited > quietMs;
      await sleep(100, undefined, { signal });
    }
  }
}

/** A holder that was killed leaves its file behind, so the file counts only while its credential is accepted. */
async function findHolder(home: string, signal: AbortSignal): Promise<Holder | undefined> {
  try {
    const holder: Holder = JSON.parse(await readFile(holderFile(home), 'utf8'));
    // Signal 0 only asks whether the process exists. Once it is gone, its port may be anyone's.
    process.kill(holder.pid, 0);
    const response = await fetch(`${holder.url}/v1/bodies`, {
      headers: { Authorization: `Bearer ${holder.token}`, Connection: 'close' },
      signal: AbortSignal.any([signal, AbortSignal.timeout(quietMs)]),
    });
    const { items } = (await response.json()) as { items?: unknown };
    return Array.isArray(items) ? holder : undefined;
  } catch {
    return undefined;
  }
}

/** Lets other commands reach this engine's embedded database. Gives the function that closes the engine. */
export async function hold(engine: Engine): Promise<() => Promise<void>> {
  const [{ adminToken }, { createAppFor }, { listen }, { addBackupRoute }] = await Promise.all([
    import('../../http/access.ts'),
    import('../../http/app.ts'),
    import('../../http/listen.ts'),
    import('./holder-backup.ts'),
  ]);
  const token = newSecret();
  const authenticate = adminToken(token, localUser());
  const app = createAppFor(engine, authenticate);
  addBackupRoute(app, engine, authenticate);
  const listener = await listen(app, '127.0.0.1', 0);
  const close = async (): Promise<void> => {
    // The file goes while the lock is still held: afterwards it could be the next holder's.
    await rm(holderFile(engine.home), { force: true });
    await Promise.all([listener.close(), engine.close()]);
  };
  const holder: Holder = { url: listener.url, token, pid: process.pid };
  try {
    await writePrivateFile(holderFile(engine.home), JSON.stringify(holder), 'replace');
  } catch (error) {
    await listener.close();
    throw error;
  }
  return close;
}
