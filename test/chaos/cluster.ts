import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { now } from './clock.js';

const PATIENCE_MS = 60_000;

export interface NodeProcess {
  name: string;
  child: ChildProcess;
  /** Present while it is listening. */
  url?: string;
  /** Set when it has been told to end. */
  doomed?: boolean;
  exited: Promise<unknown[]>;
}

export interface ClusterOptions {
  build: string;
  folder: string;
  size: number;
  leaseMs: number;
  databaseUrl?: string;
  /** Whether the database has been down at any time since then. */
  hadOutageSince(time: number): boolean;
  surprise(text: string): void;
}

export type Cluster = ReturnType<typeof createCluster>;

/** Seats for nodes. Each process that takes a seat has a new name, and its own log and record of calls. */
export function createCluster({ build, folder, size, leaseMs, databaseUrl, hadOutageSince, surprise }: ClusterOptions) {
  const token = randomUUID();
  const seats: NodeProcess[] = [];
  let launched = 0;

  function launch(): NodeProcess {
    const name = `node${++launched}`;
    const options = { home: join(folder, 'home'), databaseUrl, leaseMs };
    const settings = { build, name, token, options, file: join(folder, `${name}.calls`) };
    const log = openSync(join(folder, `${name}.log`), 'w');
    const child = spawn(process.execPath, [join(import.meta.dirname, 'node.js'), JSON.stringify(settings)], {
      stdio: ['ignore', log, log, 'ipc'],
    });
    closeSync(log);
    const node: NodeProcess = { name, child, exited: once(child, 'exit') };
    child.on('exit', (code, signal) => {
      if (node.url && !node.doomed) surprise(`${name} ended by itself with ${signal ?? `exit code ${code}`}`);
      node.url = undefined;
    });
    return node;
  }

  async function fill(seat: number) {
    for (;;) {
      const launchedAt = now();
      const node = launch();
      seats[seat] = node;
      const overdue = setTimeout(() => node.child.kill('SIGKILL'), PATIENCE_MS);
      const [port] = await Promise.race([once(node.child, 'message'), node.exited.then(() => [])]);
      clearTimeout(overdue);
      if (port) {
        node.url = `http://127.0.0.1:${port}`;
        return;
      }
      if (node.doomed) return;
      // An engine may refuse to start without its database. A supervisor would try again.
      if (!hadOutageSince(launchedAt)) throw new Error(`A node did not start: see ${join(folder, node.name)}.log`);
    }
  }

  async function end(node: NodeProcess, signal: 'SIGKILL' | 'SIGTERM') {
    node.doomed = true;
    node.child.kill(signal);
    const overdue = setTimeout(() => node.child.kill('SIGKILL'), PATIENCE_MS);
    const [code, endedBy] = await node.exited;
    clearTimeout(overdue);
    if (signal === 'SIGTERM' && code !== 0) surprise(`${node.name} did not close well on SIGTERM: ${endedBy ?? code}`);
  }

  // A frozen node could not notice that this process has gone.
  process.on('exit', () => {
    for (const node of seats) node.child.kill('SIGKILL');
  });

  return {
    token,
    size,
    fill,
    end,
    at: (seat: number) => seats[seat],
    /** Frozen nodes are among them, as they would be for a load balancer that has not noticed. */
    urls: () => seats.flatMap((node) => node.url ?? []),
    start: () => Promise.all(Array.from({ length: size }, (_, seat) => fill(seat))),
    stop: () => Promise.all(seats.map((node) => end(node, 'SIGKILL'))),
  };
}
