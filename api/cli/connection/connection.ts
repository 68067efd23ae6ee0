import { setTimeout as sleep } from 'node:timers/promises';
import { RunchartError } from '../../../machines/errors.ts';
import { isToken } from '../../http/bearer-token.ts';
import { createClient, type WorkspaceClient } from '../../http/client.ts';
import { fillPath } from '../../http/fill-path.ts';
import { createTransport, type ServerAddress, UnreachableError } from '../../http/transport.ts';
import { UsageError } from '../exit.ts';
import type { Invocation } from '../invocation.ts';
import { note } from '../print/terminal.ts';
import type { Settings } from '../settings.ts';
import { localUser, openOrFindEngine, serveLocally } from './local-server.ts';

type Work<Result> = (workspace: WorkspaceClient) => Promise<Result>;

/** A command's connection to its workspace. It reconnects if the process that it goes through exits. */
export interface Connection {
  /** Runs execute in this process, in the local server that has the embedded database open, or on a remote server. */
  readonly place: Link['place'];
  /** Does work that is safe to do twice. It begins again if the other side goes away. */
  repeatable<Result>(work: Work<Result>): Promise<Result>;
  /** Makes one change. It is tried again only when it certainly was not made. */
  once<Result>(work: Work<Result>): Promise<Result>;
  /** Turns a `brief` command into a lasting one, so that other commands can go through this process. */
  share(): Promise<void>;
  /** Asks a remote server which of its project's files it loads a template from. */
  fileOnServer(id: string): Promise<string | undefined>;
}

interface Link {
  place: 'here' | 'localServer' | 'server';
  workspace: WorkspaceClient;
  close?(): Promise<void>;
  share?(): Promise<void>;
  fileOnServer?(id: string): Promise<string | undefined>;
}

/** A server or database that has answered before is retried this many times in a row, half a second apart. */
const maxReconnects = 60;

/**
 * Runs a command against its workspace. A `brief` one is done in a moment, so it makes others wait for the embedded
 * database rather than take on their runs only to interrupt them.
 */
export async function connected<Result>(
  invocation: Invocation,
  stay: 'brief' | 'lasting',
  command: (connection: Connection) => Promise<Result>,
): Promise<Result> {
  let link = await open(invocation, stay);
  let hasAnswered = false;
  let isShared = stay === 'lasting';

  async function attempt<Value>(work: Work<Value>, safeTwice: boolean): Promise<Value> {
    for (let failures = 1; ; failures++) {
      invocation.signal.throwIfAborted();
      const began = performance.now();
      try {
        const value = await work(link.workspace);
        hasAnswered = true;
        return value;
      } catch (error) {
        const databaseDown = error instanceof RunchartError && error.code === 'database-unavailable';
        if (!(error instanceof UnreachableError || databaseDown)) throw error;
        if (!safeTwice && (databaseDown || (error instanceof UnreachableError && error.mayHaveActed))) {
          error.message += '\nThe change may have been made. Look at the run before you try again.';
          throw error;
        }
        if (performance.now() - began > 15_000) failures = 1;
        if (failures > maxReconnects || !(hasAnswered || link.place === 'localServer')) throw error;
        if (link.place === 'localServer') {
          await sleep(50, undefined, { signal: invocation.signal });
          link = await open(invocation, isShared ? 'lasting' : 'brief');
        } else {
          if (failures === 1) note(`${error.message}. Trying again.`);
          await sleep(500, undefined, { signal: invocation.signal });
        }
      }
    }
  }

  try {
    return await command({
      get place() {
        return link.place;
      },
      repeatable: (work) => attempt(work, true),
      once: (work) => attempt(work, false),
      fileOnServer: async (id) => link.fileOnServer?.(id),
      async share() {
        if (!isShared) await link.share?.();
        isShared = true;
      },
    });
  } finally {
    await link.close?.();
  }
}

/** Returns the server that RUNCHART_URL names, if it names one. */
export function remoteServerOf({ url, token }: Settings): ServerAddress | undefined {
  if (url === undefined) return undefined;
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new UsageError('RUNCHART_URL must be an address such as http://127.0.0.1:4700');
  }
  if (!isToken(token)) throw new UsageError("With RUNCHART_URL, set RUNCHART_TOKEN to that server's token");
  return { url, token };
}

async function open(invocation: Invocation, stay: 'brief' | 'lasting'): Promise<Link> {
  const { settings, workspace, namesWorkspace, signal } = invocation;
  const server = remoteServerOf(settings);
  if (server) {
    const name = namesWorkspace ? workspace : undefined;
    return {
      place: 'server',
      workspace: createClient(server, name, signal),
      async fileOnServer(id) {
        const path = fillPath('/v1/templates/{id}/source', { id });
        return ((await createTransport(server, name, signal).send('GET', path, {})).body as { file?: string }).file;
      },
    };
  }

  // Workers report to a server, and none can open an embedded database that this command has.
  const ownOptions = { moves: 'own', ...(!settings.engine.databaseUrl && { temporal: undefined }) } as const;
  const found = await openOrFindEngine(settings, ownOptions, signal);
  if ('localServer' in found)
    return { place: 'localServer', workspace: createClient(found.localServer, workspace, signal) };
  const { engine } = found;
  try {
    const link: Link = {
      place: 'here',
      workspace: engine.workspace(workspace, { actor: localUser() }),
      close: () => engine.close(),
      async share() {
        if (!settings.engine.databaseUrl) link.close = await serveLocally(engine);
      },
    };
    if (stay === 'lasting') await link.share?.();
    return link;
  } catch (error) {
    await engine.close();
    throw error;
  }
}
