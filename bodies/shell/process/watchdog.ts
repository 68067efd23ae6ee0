// The watchdog is a small bash process that stops the steps' processes if the engine dies. None of the engine's code
// runs after `kill -9`, but the system does close the engine's end of the watchdog's stdin.

import { spawn } from 'node:child_process';
import { Socket } from 'node:net';
import type { Writable } from 'node:stream';

// It reads "+ session" and "- session" lines until its stdin closes, and then does what `ProcessTree.stopAll` does.
const script = `
while read -r change session; do
  if [[ $change == + ]]; then sessions[session]=1; else unset 'sessions[session]'; fi
done

list_processes() {
  if [[ $OSTYPE != linux* ]]; then /bin/ps -A -o pid= -o ppid= -o pgid= -o pgid=; return; fi
  for file in /proc/[0-9]*/stat; do
    stat=; read -r -d '' stat <"$file"
    set -- \${stat##*) }
    [[ $stat ]] && echo "\${stat%% *} $2 $3 $4"
  done
}

signal_all() {
  local pids=() groups=() known=-1
  while (( known < \${#pids[@]} )); do
    known=\${#pids[@]}
    while read -r pid parent group session; do
      if [[ \${sessions[session]}\${pids[parent]} ]]; then sessions[session]=1 pids[pid]=1 groups[group]=-$group; fi
    done < <(list_processes)
  done
  (( known > 0 )) && kill "-$1" -- "\${groups[@]}"
}

(( \${#sessions[@]} > 0 )) && signal_all TERM && sleep 1 && signal_all KILL && signal_all KILL
`;

// The watchdog guards against the death of the whole process, so all the engines in a process share one.
const sessions = new Set<number>();
let watchdog: Writable | undefined;

/** Has a session's processes stopped if this process dies. Returns the function that takes the session off the list. */
export function watchSession(session: number): () => void {
  watchdog ??= startWatchdog();
  sessions.add(session);
  watchdog?.write(`+ ${session}\n`);
  return () => {
    sessions.delete(session);
    watchdog?.write(`- ${session}\n`);
  };
}

function startWatchdog(): Writable | undefined {
  const child = spawn('bash', ['--norc', '-c', script, 'runchart-watchdog'], {
    // In a session of its own, the watchdog outlives a signal to the engine's whole group.
    detached: true,
    cwd: '/',
    env: { PATH: process.env.PATH },
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  // If the watchdog is killed or cannot start, the next program starts a new one, which is told of every session.
  const forget = (): void => {
    watchdog = undefined;
  };
  child.once('error', forget).once('exit', forget);
  if (child.pid === undefined) return undefined;
  const { stdin } = child;
  stdin.on('error', () => {});
  for (const session of sessions) stdin.write(`+ ${session}\n`);
  child.unref();
  if (stdin instanceof Socket) stdin.unref();
  return stdin;
}
