import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, readdir, rename, rm, symlink } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { RunchartError } from '../../machines/errors.ts';

type Unlock = () => Promise<void>;

/**
 * Makes this process the only one to use the embedded database, which two processes would silently corrupt. The lock is
 * a listening socket, because the system closes that however its owner dies. Each process listens on a socket of its
 * own and then tries the others. If two start together, at least one sees the other and backs off.
 */
export async function lockHome(home: string): Promise<Unlock> {
  const folder = join(home, 'lock');
  await mkdir(folder, { recursive: true });
  // A socket's path may have only about 100 bytes, and a home's may be longer.
  const shortPath = `/tmp/runchart-${randomBytes(8).toString('hex')}`;
  await symlink(folder, shortPath);
  try {
    for (let tries = 0; tries < 4; tries++) {
      if (tries > 0) await sleep(Math.random() * 30);
      const unlock = await tryLock(folder, shortPath);
      if (unlock) return unlock;
    }
  } finally {
    await rm(shortPath);
  }
  throw new RunchartError('home-locked', `Another engine is using the embedded database in ${home}`);
}

async function tryLock(folder: string, shortPath: string): Promise<Unlock | undefined> {
  const name = `${randomBytes(8).toString('hex')}.sock`;
  const server = createServer((socket) => socket.destroy()).unref();
  // The socket gets its final name only once it listens. Otherwise another process could take it for stale and remove
  // it.
  await once(server.listen({ path: join(shortPath, `${name}.new`), exclusive: true }), 'listening');
  await rename(join(folder, `${name}.new`), join(folder, name));
  const unlock = async (): Promise<void> => {
    server.close();
    await rm(join(folder, name), { force: true });
  };

  for (const other of await readdir(folder)) {
    if (other === name || !other.endsWith('.sock')) continue;
    if (await isListening(join(shortPath, other))) return unlock().then(() => undefined);
    await rm(join(folder, other), { force: true });
  }
  return unlock;
}

async function isListening(path: string): Promise<boolean> {
  const socket = connect(path);
  try {
    await once(socket, 'connect');
    return true;
  } catch (error) {
    return !['ECONNREFUSED', 'ENOENT', 'ENOTSOCK'].includes((error as NodeJS.ErrnoException).code ?? '');
  } finally {
    socket.destroy();
  }
}
