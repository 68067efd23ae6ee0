import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import type { TcpProxy } from '../support/tcp-proxy.ts';
import { now } from './clock.js';
import type { Stall } from './evidence.ts';

const PATIENCE_MS = 120_000;
/** A body counts as executing only if it has this long to go, so that a fault reaches it in time. */
const MARGIN_MS = 20;

export interface NodeProcess {
  name: string;
  child: ChildProcess;
  /** Present while it is listening. */
  url?: string;
  /** Resolves with its port. */
  listening: Promise<number>;
  /** When the last of the bodies that it has begun will return. */
  busyUntil: number;
  /** Set when it has been told to end. */
  doomed?: boolean;
  exited: Promise<unknown[]>;
}

export interface ClusterOptions {
  build: string;
  folder: string;
  size: number;
  leaseMs: number;
  home: string;
  /** Further options for each node's engine. */
  engine?: object;
  /** Each seat reaches PostgreSQL through a proxy of its own. There are none for the embedded database. */
  proxies: TcpProxy[];
  /** Whether the database has been down at any time since then. */
  hadOutageSince(time: number): boolean;
  surprise(text: string): void;
  onStall(stall: Stall): void;
}

export type Cluster = ReturnType<typeof createCluster>;

/** Seats for nodes. Each process that takes a seat has a new name, and its own log and record of calls. */
export function createCluster(settings: ClusterOptions) {
  const { build, folder, size, leaseMs, home, proxies, hadOutageSince, surprise, onStall } = settings;
  const token = randomUUID();
  const seats: NodeProcess[] = [];
  let launched = 0;

  function launch(seat: number): NodeProcess {
    const name = `node${++launched}`;
    const databaseUrl = proxies[seat] && `${proxies[seat].url}?sslmode=disable&socket_timeout=2&connect_timeout=2`;
    const options = { home, databaseUrl, leaseMs, ...settings.engine };
    const argument = { build, name, token, options, file: join(folder, `${name}.calls`) };
    const log = openSync(join(folder, `${name}.log`), 'w');
    const child = spawn(process.execPath, [join(import.meta.dirname, 'node.js'), JSON.stringify(argument)], {
      stdio: ['ignore', log, log, 'ipc'],
    });
    closeSync(log);
    const listening = new Promise<number>((resolve) => {
      child.on('message', ({ port, busyUntil = 0, stall }: { port?: number; busyUntil?: number; stall?: Stall }) => {
        node.busyUntil = Math.max(node.busyUntil, busyUntil);
        if (stall) onStall({ ...stall, process: name });
        if (port) resolve(port);
      });
    });
    const node: NodeProcess = { name, child, listening, busyUntil: 0, exited: once(child, 'exit') };
    child.on('exit', (code, signal) => {
      if (node.url && !node.doomed) surprise(`${name} ended by itself with ${signal ?? `exit code ${code}`}`);
      node.url = undefined;
    });
    return node;
  }

  async function fill(seat: number) {
    for (let failures = 0; ; ) {
      const launchedAt = now();
      const node = launch(seat);
      seats[seat] = node;
      const overdue = setTimeout(() => node.child.kill('SIGKILL'), PATIENCE_MS);
      const port = await Promise.race([node.listening, node.exited.then(() => undefined)]);
      clearTimeout(overdue);
      if (port) {
        node.url = `http://127.0.0.1:${port}`;
        return;
      }
      if (node.doomed) return;
      // An engine may refuse to start without its database, or on a machine too busy to answer in time.
      if (!hadOutageSince(launchedAt) && ++failures === 3)
        throw new Error(`A node did not start: see ${join(folder, node.name)}.log`);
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
    proxyOf: (seat: number) => proxies[seat],
    /** Whether a body is executing in the process of this name, or without a name, in any. */
    isExecuting: (name?: string) =>
      seats.some((node) => (name ?? node.name) === node.name && node.url && node.busyUntil > now() + MARGIN_MS),
    /** Frozen nodes are among them, as they would be for a load balancer that has not noticed. */
    urls: () => seats.flatMap((node) => node.url ?? []),
    start: () => Promise.all(Array.from({ length: size }, (_, seat) => fill(seat))),
    stop: () => Promise.all(seats.map((node) => end(node, 'SIGKILL'))),
  };
}
