import { type ChildProcess, execFile, execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import {
  appendFileSync,
  chownSync,
  closeSync,
  existsSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
} from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import postgres from 'postgres';
import { until } from './until.ts';

export interface PostgresServer {
  /** The address of its `postgres` database. */
  readonly url: string;
  /** The postmaster's process id, which changes with each start. */
  readonly pid: number;
  readonly isRunning: boolean;
  /** Gives the address of a new, empty database. */
  createDatabase(): Promise<string>;
  /** Ends every server process with no checkpoint, so that the next start has to recover from the log. */
  crash(): Promise<void>;
  /** Starts it again after a crash, on the same port. */
  start(): Promise<void>;
  /** Stops it for good and deletes its files. */
  stop(): Promise<void>;
}

/** The folder of the installed PostgreSQL programs: Debian's newest, else the one on the PATH. */
export function findPostgres(): string | undefined {
  const debian = '/usr/lib/postgresql';
  const versions = existsSync(debian) ? readdirSync(debian).sort((a, b) => Number(b) - Number(a)) : [];
  const folders = [...versions.map((version) => join(debian, version, 'bin')), ...pathFolders()];
  return folders.find((folder) => ['initdb', 'postgres'].every((program) => existsSync(join(folder, program))));
}

/** Starts a private server on a free loopback port. It ends with this process at the latest. Its data go on `disk`. */
export async function startPostgres({ fsync = false, disk = undefined as string } = {}): Promise<PostgresServer> {
  const bin = findPostgres();
  if (!bin) throw new Error('PostgreSQL is not installed: initdb is not in /usr/lib/postgresql/*/bin or on the PATH');
  const folder = mkdtempSync(join(tmpdir(), 'runchart-postgres-'));
  const owner = serverUser();
  if (owner) chownSync(folder, owner.uid, owner.gid);
  const data = join(disk ?? folder, 'data');
  const janitor = startJanitor(folder, data);
  const logFile = join(folder, 'log');
  const asOwner = { ...owner, cwd: folder };

  let server: ChildProcess;
  let port = 0;
  const url = () => `postgres://postgres@127.0.0.1:${port}/postgres`;
  const isUp = () => server.exitCode === null && server.signalCode === null;

  async function start(): Promise<void> {
    const settings = {
      listen_addresses: '127.0.0.1',
      port,
      max_connections: 200,
      fsync: fsync ? 'on' : 'off',
      ...(disk && { min_wal_size: '32MB', max_wal_size: '48MB' }),
    };
    const flags = Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
    const log = openSync(logFile, 'w');
    server = spawn(join(bin as string, 'postgres'), ['-D', data, ...flags], {
      ...asOwner,
      stdio: ['ignore', log, log],
    });
    closeSync(log);
    // The server's own word: a connection could reach someone else's server that took the port first.
    await until(() => !isUp() || readFileSync(logFile, 'utf8').includes('ready to accept connections'), {
      what: 'PostgreSQL to start',
      timeoutMs: 60_000,
    });
    if (!isUp()) throw new Error(`PostgreSQL did not start:\n${readFileSync(logFile, 'utf8')}`);
  }

  async function crash(): Promise<void> {
    if (!server || !isUp()) return;
    server.kill('SIGQUIT');
    await once(server, 'exit');
  }

  async function stop(): Promise<void> {
    await crash();
    if (janitor.exitCode !== null) return;
    janitor.stdin?.end();
    await once(janitor, 'exit');
  }

  try {
    const flags = ['-D', data, '--username=postgres', '--auth=trust', '--encoding=UTF8', '--locale=C', '--no-sync'];
    await promisify(execFile)(join(bin, 'initdb'), flags, asOwner);
    // This is in the file, not among the flags, so that a test can override it.
    appendFileSync(join(data, 'postgresql.conf'), "unix_socket_directories = ''\n");
    port = await freePort();
    await start();
  } catch (error) {
    await stop();
    throw error;
  }

  return {
    url: url(),
    get pid() {
      return server.pid as number;
    },
    get isRunning() {
      return isUp();
    },
    createDatabase: () => createDatabase(url()),
    crash,
    start,
    stop,
  };
}

/** Creates an empty database on the server at this address, and gives the new one's address. */
export async function createDatabase(serverUrl: string): Promise<string> {
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  await query(serverUrl, `create database ${name}`);
  return new URL(name, serverUrl).href;
}

/** Runs one statement on a connection of its own. */
export async function query(url: string, statement: string): Promise<Record<string, unknown>[]> {
  const sql = postgres(url, { max: 1, onnotice: () => {} });
  try {
    return [...(await sql.unsafe(statement))];
  } finally {
    await sql.end();
  }
}

function pathFolders(): string[] {
  return (process.env.PATH ?? '').split(delimiter).filter(Boolean);
}

/** PostgreSQL refuses to run as root. */
export function serverUser(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string) => Number(execFileSync('id', [flag, 'postgres'], { encoding: 'utf8' }));
  return { uid: id('-u'), gid: id('-g') };
}

/** A shell that cleans up when its stdin closes, which happens even if this process is killed. */
function startJanitor(folder: string, data: string): ChildProcess {
  const script = `
    read -r _
    if pid=$(head -n 1 "$2/postmaster.pid") && kill -QUIT "$pid"; then sleep 2; fi
    rm -rf "$1"`;
  return spawn('sh', ['-c', script, 'sh', folder, data], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
}

export async function freePort(): Promise<number> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}
