import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { freePort, serverUser } from '../support/postgres.ts';
import { until } from '../support/until.ts';

export const noPgBouncer = "Install Debian's pgbouncer package, or put pgbouncer on the PATH.";

export function findPgBouncer(): string | undefined {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin'];
  return folders.map((folder) => join(folder, 'pgbouncer')).find((path) => existsSync(path));
}

/** Starts a pooler that spreads each client's transactions over three sessions. Its settings go into `folder`. */
export async function startPgBouncer(databaseUrl: string, mode: 'transaction' | 'statement', folder: string) {
  const url = new URL(databaseUrl);
  const port = await freePort();
  const settings = `[databases]
* = host=127.0.0.1 port=${url.port} user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = any
pool_mode = ${mode}
default_pool_size = 3
server_round_robin = 1
`;
  writeFileSync(join(folder, 'pgbouncer.ini'), settings);
  chmodSync(folder, 0o755);
  const pooler = spawn(findPgBouncer(), ['pgbouncer.ini'], { ...serverUser(), cwd: folder });
  const exited = once(pooler, 'exit');
  let log = '';
  pooler.stderr.on('data', (text) => {
    log += text;
  });
  await until(() => log.includes('process up') || pooler.exitCode !== null);
  if (pooler.exitCode !== null) throw new Error(`PgBouncer did not start:\n${log}`);
  return {
    url: Object.assign(url, { port }).href,
    async stop() {
      pooler.kill('SIGKILL');
      await exited;
    },
  };
}
