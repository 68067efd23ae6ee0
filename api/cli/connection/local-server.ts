import { readFile, rm } from 'node:fs/promises';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { json as readJson } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { RunchartError } from '../../../machines/errors.ts';
import { withTimeout } from '../../../runtime/contract/with-timeout.ts';
import type { Engine, EngineOptions } from '../../engine.ts';
import { type App, listen } from '../../http/listen.ts';
import { sendRequest } from '../../http/send-request.ts';
import type { ServerAddress } from '../../http/transport.ts';
import { note } from '../print/terminal.ts';
import type { Settings } from '../settings.ts';
import { favourStartUp } from '../v8-flags.ts';
import { newSecret, writePrivateFile } from './private-file.ts';

/** The process that has the embedded database open. Other commands send their requests to it over loopback. */
export interface LocalServer extends ServerAddress {
  pid: number;
}

/** This is long enough for another process to create the database on a busy machine. */
const maxWaitMs = 60_000;
const quietMs = 5000;

const addressFile = (home: string): string => join(home, 'holder.json');

/** Returns the name of the user at this terminal, which is recorded with an answer. */
export function localUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a user id that has no name.
    return `uid ${process.getuid?.()}`;
  }
}

/** Opens an engine, or finds the local server that already has the database open. */
export async function openOrFindEngine(
  settings: Settings,
  ownOptions: EngineOptions,
  signal: AbortSignal,
): Promise<{ engine: Engine } | { localServer: LocalServer }> {
  const { engine: options, project } = settings;
  const began = performance.now();
  let told = false;
  for (;;) {
    const localServer = options.databaseUrl ? undefined : await findLocalServer(options.home, signal);
    if (localServer) return { localServer };
    signal.throwIfAborted();
    const [{ createEngine }, { hideProjectFiles, loadModules }] = await Promise.all([
      import('../../create-engine.ts'),
      import('../project/modules.ts'),
    ]);
    hideProjectFiles(settings);
    if (ownOptions.moves === 'own' && !options.databaseUrl) favourStartUp();
    try {
      return { engine: await createEngine({ ...options, ...ownOptions, ...(await loadModules(project)) }) };
    } catch (error) {
      if (!(error instanceof RunchartError && error.code === 'home-locked')) throw error;
      // The lock is taken before the address file is written and freed after it is removed, so its owner may be
      // starting or stopping.
      const waited = performance.now() - began;
      if (waited > maxWaitMs) {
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

/** A server that was killed leaves its address file behind, so the file counts only if its token is accepted. */
async function findLocalServer(home: string, signal: AbortSignal): Promise<LocalServer | undefined> {
  try {
    const localServer: LocalServer = JSON.parse(await readFile(addressFile(home), 'utf8'));
    // Signal 0 only asks whether the process exists. Once it is gone, its port may be anyone's.
    process.kill(localServer.pid, 0);
    const response = await sendRequest(`${localServer.url}/v1/me`, {
      headers: { Authorization: `Bearer ${localServer.token}` },
      signal: withTimeout(signal, quietMs),
    });
    const { scopes } = (await readJson(response)) as { scopes?: unknown };
    return Array.isArray(scopes) ? localServer : undefined;
  } catch {
    return undefined;
  }
}

/** Serves this engine to other commands on loopback. Returns a function that closes the server and the engine. */
export async function serveLocally(engine: Engine): Promise<() => Promise<void>> {
  const token = newSecret();
  // Usually no other command comes, so the app is made only when one does.
  const listener = await listen(() => localApp(engine, token), '127.0.0.1', 0);
  const close = async (): Promise<void> => {
    // The file is removed while the lock is still held, because afterwards it could belong to the next server.
    await rm(addressFile(engine.home), { force: true });
    await Promise.all([listener.close(), engine.close()]);
  };
  const localServer: LocalServer = { url: listener.url, token, pid: process.pid };
  try {
    await writePrivateFile(addressFile(engine.home), JSON.stringify(localServer), 'replace');
  } catch (error) {
    await listener.close();
    throw error;
  }
  return close;
}

async function localApp(engine: Engine, token: string): Promise<App> {
  const [{ adminToken }, { createAppFor }, { addBackupRoute }] = await Promise.all([
    import('../../http/access.ts'),
    import('../../http/app.ts'),
    import('./local-backup.ts'),
  ]);
  const authenticate = adminToken(token, localUser(), { isPerson: true });
  const app = createAppFor(engine, authenticate);
  addBackupRoute(app, engine, authenticate);
  return app;
}
