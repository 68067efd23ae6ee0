import { Socket } from 'node:net';
import type { Writable } from 'node:stream';
import type { execa } from 'execa';

// No code of ours runs after `kill -9`, but the system does close our end of this script's input.
const script = `
while read -r change group; do
  if [[ $change == + ]]; then groups[group]=-$group; else unset 'groups[group]'; fi
done
kill -TERM -- "\${groups[@]}" && sleep 1 && kill -KILL -- "\${groups[@]}"
`;

// What it guards against is the death of the process, so all the engines in a process share one watchdog.
const groups = new Set<number>();
let watchdog: Writable | undefined;

/** Has a process group stopped if this process dies. Gives the function that takes the group off the list. */
export function watchGroup(group: number, spawn: typeof execa): () => void {
  watchdog ??= startWatchdog(spawn);
  groups.add(group);
  watchdog.write(`+ ${group}\n`);
  return () => {
    groups.delete(group);
    watchdog?.write(`- ${group}\n`);
  };
}

function startWatchdog(spawn: typeof execa): Writable {
  const child = spawn('bash', ['--norc', '-c', script, 'runchart-watchdog'], {
    // In a session of its own, it outlives a signal to the engine's whole group.
    detached: true,
    cleanup: false,
    reject: false,
    cwd: '/',
    extendEnv: false,
    env: { PATH: process.env.PATH },
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  // If it is killed, the next program to start brings a new one, which is told of every group.
  void child.then(() => {
    watchdog = undefined;
  });
  const { stdin } = child;
  stdin.on('error', () => {});
  for (const group of groups) stdin.write(`+ ${group}\n`);
  child.unref();
  if (stdin instanceof Socket) stdin.unref();
  return stdin;
}
