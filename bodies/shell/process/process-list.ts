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
  return process.platform === 'linux' ? listFromProc(listPids()) : listFromPs();
}

/** Trying this many ids one by one costs less than listing /proc. */
const maxPidsToTry = 32;

/**
 * Lists at least the processes that started after `pid`, which must itself have started within the last second. Linux
 * gives out ids in rising order, so the older processes need not be read unless the ids have wrapped around since.
 */
export function listProcessesAfter(pid: number): ProcessInfo[] {
  if (process.platform !== 'linux') return listFromPs();
  const newestPid = readNewestPid();
  if (newestPid < pid) return listProcesses();
  if (newestPid - pid > maxPidsToTry) return listFromProc(listPids().filter((each) => each > pid));
  const givenOut = Array.from({ length: newestPid - pid }, (_, index) => pid + 1 + index);
  return listFromProc(givenOut.filter((each) => existsSync(`/proc/${each}`)));
}

function readNewestPid(): number {
  // A service that systemd confines with ProcSubset=pid has no such file.
  const file = '/proc/sys/kernel/ns_last_pid';
  return existsSync(file) ? Number(readFileSync(file, 'utf8')) : 0;
}

function listPids(): number[] {
  return readdirSync('/proc').map(Number).filter(Number.isInteger);
}

function listFromProc(pids: number[]): ProcessInfo[] {
  return pids.flatMap((pid) => {
    let stat: string;
    try {
      stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    } catch {
      // The process has just ended, or belongs to a user whose processes are hidden from us.
      return [];
    }
    // The fields follow the program's name, which is in parentheses and may itself contain any character.
    const [state, parent, group, session] = stat.slice(stat.lastIndexOf(')') + 2).split(' ', 4);
    return [toInfo(String(pid), parent, group, session, state)];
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
