import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, readdir, rename, rm, symlink } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { RunchartError } from '../../machines/errors.ts';

type Unlock = () => Promise<void>;

/**
 * Makes this process the only one to use the embedded database, which two would corrupt without a word.
 *
 * The lock is a listening socket, because the system closes that however its owner dies. Each contender puts up its
 * own and then tries the others': of two that come together at least one sees the other, and steps back.
 */
export async function lockHome(home: string): Promise<Unlock> {
  const folder = join(home, 'lock');
  await mkdir(folder, { recursive: true });
  // A socket's path may have only about 100 bytes, and a home's may be longer.
  const shortcut = `/tmp/runchart-${randomBytes(8).toString('hex')}`;
  await symlink(folder, shortcut);
  try {
    for (let tries = 0; tries < 4; tries++) {
      if (tries > 0) await sleep(Math.random() * 30);
      const unlock = await contend(folder, shortcut);
      if (unlock) return unlock;
    }
  } finally {
    await rm(shortcut);
  }
  throw new RunchartError('home-locked', `Another engine is using the embedded database in ${home}`);
}

async function contend(folder: string, shortcut: string): Promise<Unlock | undefined> {
  const name = `${randomBytes(8).toString('hex')}.sock`;
  const server = createServer((socket) => socket.destroy()).unref();
  // It takes its name only once it answers, or another would take it for a dead one's and remove it.
  await once(server.listen({ path: join(shortcut, `${name}.new`), exclusive: true }), 'listening');
  await rename(join(folder, `${name}.new`), join(folder, name));
  const unlock = async (): Promise<void> => {
    server.close();
    await rm(join(folder, name), { force: true });
  };

  for (const other of await readdir(folder)) {
    if (other === name || !other.endsWith('.sock')) continue;
    if (await answers(join(shortcut, other))) return unlock().then(() => undefined);
    await rm(join(folder, other), { force: true });
  }
  return unlock;
}

async function answers(path: string): Promise<boolean> {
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
