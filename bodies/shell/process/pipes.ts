// What Node calls a pipe to a child process is a socket. Linux cannot open a socket by name, so in such a child
// `echo >/dev/stderr` and `cat /dev/stdin` fail. Node has no call that makes a real pipe, so bash makes them, and this
// process opens them through /proc. On other systems those names work with sockets too.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, constants, openSync } from 'node:fs';
import { Socket } from 'node:net';
import { text } from 'node:stream/consumers';

/** A pipe for one of a child's standard streams. */
export interface Pipe {
  /** The file descriptor to give to the child. The caller closes it once the child has started. */
  childEnd: number;
  parentEnd: Socket;
}

/** Starting bash costs more than making a pipe, so it makes enough for several programs at a time. */
const batchSize = 60;
/** From bash 5.1 on a here-string is a pipe, whose one line is read here. An older bash has to fork for each pipe. */
const makePipe = "if exec {fd}<<<'' && [[ -p /dev/fd/$fd ]]; then read -u $fd; else exec {fd}< <(:); fi";
const makePipes = `for _ in {1..${batchSize}}; do ${makePipe}; echo $fd; done; wait; exec >&-; read`;

/** A file descriptor for each pipe that has not been used yet. */
const sparePipes: number[] = [];
/** Only the user who made a pipe can open it, and a process may drop root at any time. */
let owner: number | undefined;
let refilling: Promise<boolean> | undefined;

/** Returns pipes for stdin, stdout and stderr, or undefined where the child has to use Node's sockets. */
export async function openStdioPipes(): Promise<[Pipe, Pipe, Pipe] | undefined> {
  if (process.platform !== 'linux') return undefined;
  while (countSpares() < 3) {
    refilling ??= refill().finally(() => {
      refilling = undefined;
    });
    if (!(await refilling)) return undefined;
  }
  const spares = sparePipes.splice(0, 3);
  const pipes: Pipe[] = [];
  try {
    for (const spare of spares) pipes.push(openEnds(spare, { childReads: pipes.length === 0 }));
    return pipes as [Pipe, Pipe, Pipe];
  } catch (error) {
    for (const { childEnd, parentEnd } of pipes) {
      closeSync(childEnd);
      parentEnd.destroy();
    }
    throw error;
  } finally {
    for (const spare of spares) closeSync(spare);
  }
}

/** Counts the spare pipes, after closing those that another user made. */
function countSpares(): number {
  if (owner !== process.geteuid?.()) for (const spare of sparePipes.splice(0)) closeSync(spare);
  return sparePipes.length;
}

function openEnds(spare: number, { childReads }: { childReads: boolean }): Pipe {
  const open = (reads: boolean): number =>
    openSync(`/proc/self/fd/${spare}`, reads ? constants.O_RDONLY : constants.O_WRONLY);
  const childEnd = open(childReads);
  return { childEnd, parentEnd: new Socket({ fd: open(!childReads), readable: !childReads, writable: childReads }) };
}

/** Returns false if it could not make pipes, as on a machine without bash, where other programs must still run. */
async function refill(): Promise<boolean> {
  owner = process.geteuid?.();
  const bash = spawn('bash', ['--norc', '-c', makePipes], {
    // In a session of its own, bash is not ended by a Ctrl-C that the engine handles.
    detached: true,
    cwd: '/',
    env: { PATH: process.env.PATH },
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  try {
    await once(bash, 'spawn');
    const descriptors = (await text(bash.stdout)).match(/\d+/g) ?? [];
    for (const fd of descriptors) sparePipes.push(openSync(`/proc/${bash.pid}/fd/${fd}`, constants.O_RDWR));
    return descriptors.length > 0;
  } catch {
    return false;
  } finally {
    bash.stdin?.destroy();
  }
}
