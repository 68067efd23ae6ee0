import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';

export interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  /** Only Linux tells a process's session. Elsewhere this is its group. */
  session: number;
  /** A zombie has ended, and is listed only until its parent collects the exit code. */
  isZombie: boolean;
}

/** Lists the processes on this machine. */
export function listProcesses(): ProcessInfo[] {
  return process.platform === 'linux' ? listFromProc(0) : listFromPs();
}

/**
 * Lists at least the processes that started after `pid`, which must itself have started within the last second. Linux
 * gives out ids in rising order, so the older processes need not be read unless the ids have wrapped around since.
 */
export function listProcessesAfter(pid: number): ProcessInfo[] {
  if (process.platform !== 'linux') return listFromPs();
  const newestPid = readNewestPid();
  return listFromProc(newestPid >= pid ? pid : 0);
}

function readNewestPid(): number {
  // A service that systemd confines with ProcSubset=pid has no such file.
  return existsSync('/proc/loadavg') ? Number(readFileSync('/proc/loadavg', 'utf8').split(' ').at(-1)) : 0;
}

function listFromProc(minPid: number): ProcessInfo[] {
  return readdirSync('/proc').flatMap((name) => {
    if (!/^\d+$/.test(name) || Number(name) < minPid) return [];
    let stat: string;
    try {
      stat = readFileSync(`/proc/${name}/stat`, 'utf8');
    } catch {
      // The process has just ended, or belongs to a user whose processes are hidden from us.
      return [];
    }
    // The fields follow the program's name, which is in parentheses and may itself contain any character.
    const [state, parent, group, session] = stat.slice(stat.lastIndexOf(')') + 2).split(' ', 4);
    return [toInfo(name, parent, group, session, state)];
  });
}

function listFromPs(): ProcessInfo[] {
  const columns = ['pid', 'ppid', 'pgid', 'stat'].flatMap((column) => ['-o', `${column}=`]);
  const table = execFileSync('/bin/ps', ['-A', ...columns], { encoding: 'utf8' });
  return table
    .trim()
    .split('\n')
    .map((line) => {
      const [pid, parent, group, state] = line.trim().split(/\s+/);
      return toInfo(pid, parent, group, group, state);
    });
}

function toInfo(pid = '', parent = '', group = '', session = '', state = ''): ProcessInfo {
  return { pid: +pid, parent: +parent, group: +group, session: +session, isZombie: /^[ZX]/.test(state) };
}
