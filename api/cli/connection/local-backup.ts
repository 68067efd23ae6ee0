// The local server shares a machine with the command, so it writes the file itself. The public API has no such route.
import type { Env, Hono } from 'hono';
import type { Engine } from '../../engine.ts';
import { type Authenticate, authorize } from '../../http/access.ts';
import type { Problem } from '../../http/problem.ts';
import { errorOf, type ServerAddress } from '../../http/transport.ts';

type Options = Parameters<Engine['backup']>[1];

export function addBackupRoute(app: Hono<Env>, engine: Engine, authenticate: Authenticate): void {
  app.post('/backup', async (c) => {
    await authorize(c, authenticate, 'admin');
    const { file, options } = await c.req.json<{ file: string; options: Options }>();
    await engine.backup(file, options);
    return c.body(null, 204);
  });
}

export async function backUpOnLocalServer(
  { url, token }: ServerAddress,
  file: string,
  options: Options,
  signal: AbortSignal,
): Promise<void> {
  const response = await fetch(`${url}/backup`, {
    method: 'POST',
    headers: { Authorization: `Bearer ${token}`, Connection: 'close' },
    body: JSON.stringify({ file, options }),
    signal,
  });
  if (!response.ok) throw errorOf((await response.json()) as Problem, url);
}
