import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { openSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { until } from '../support/until.ts';

export interface Sample {
  heapMb: number;
  residentMb: number;
  cpuSeconds: number;
}

export type Server = Awaited<ReturnType<typeof startServer>>;

/** Starts the built `runchart serve` on a free loopback port, with its home and its log in `folder`. */
export async function startServer(folder: string, databaseUrl: string, heapMb: number) {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');

  const token = randomUUID();
  const url = `http://127.0.0.1:${port}`;
  const log = openSync(join(folder, 'server.log'), 'w');
  const flags = [`--max-old-space-size=${heapMb}`, '--expose-gc', '--import', join(import.meta.dirname, 'probe.js')];
  const command = [join(import.meta.dirname, '../../dist/api/cli/main.js'), 'serve', '--port', String(port)];
  const child = spawn(process.execPath, [...flags, ...command], {
    cwd: folder,
    stdio: ['ignore', log, log, 'ipc'],
    env: { ...process.env, RUNCHART_TOKEN: token, RUNCHART_HOME: folder, RUNCHART_DATABASE_URL: databaseUrl },
  });
  const exited = once(child, 'exit').then(([code, signal]) => {
    throw new Error(`The server ended with ${signal ?? code}: see ${join(folder, 'server.log')}`);
  });
  const isHealthy = async () => (await fetch(`${url}/healthz`).catch(() => undefined))?.ok;
  await Promise.race([exited, until(isHealthy, { what: 'the server to start', timeoutMs: 120_000 })]);

  return {
    url,
    token,
    async sample(): Promise<Sample> {
      child.send('sample');
      return (await Promise.race([exited, once(child, 'message')]))[0];
    },
    kill: () => child.kill('SIGKILL'),
  };
}
