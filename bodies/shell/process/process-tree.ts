import { setTimeout as delay } from 'node:timers/promises';
import { listProcesses, listProcessesAfter, type ProcessInfo } from './process-list.ts';
import { watchSession } from './watchdog.ts';

/** A script can end with `setsid server &`, before `setsid` has had time to leave the session. */
const detachGraceMs = 250;
const termGraceMs = 1500;
/** KILL does not end a process that is stuck in the kernel, so the wait after it is limited too. */
const killGraceMs = 3000;
const pollMs = 20;

let nextList: Promise<ProcessInfo[]> | undefined;

/** Lists the processes after a short pause. All the trees that are waiting share one list, because it is costly. */
function pollProcesses(): Promise<ProcessInfo[]> {
  nextList ??= delay(pollMs).then(() => {
    nextList = undefined;
    return listProcesses();
  });
  return nextList;
}

/**
 * A program that leads a session, and the processes that it starts. The session is what holds them together:
 * `timeout` and `set -m` move their children to new process groups, but those stay in the session.
 */
export class ProcessTree {
  readonly #leader: number;
  readonly #startedAt = performance.now();
  /** Maps each session to the function that takes it off the watchdog's list. */
  readonly #sessions = new Map<number, () => void>();

  constructor(leader: number) {
    this.#leader = leader;
    this.#addSession(leader);
  }

  /** Stops a program that is still at work, together with those of its descendants that have their own sessions. */
  async stopAll(): Promise<void> {
    await this.#stop((processes) => {
      this.#addSessionsOfDescendants(processes);
      return this.#membersOf(processes);
    });
  }

  /** Stops what a program has left behind at its end. A process that has left the session is meant to stay. */
  async stopLeftovers(): Promise<void> {
    // Elsewhere than on Linux only the leader's group can be found, and asking about it is far cheaper than `ps`.
    if (process.platform !== 'linux' && !signalGroup(this.#leader, 0)) return;
    const findMembers = (processes: ProcessInfo[]): ProcessInfo[] => this.#membersOf(processes);
    const isRecent = performance.now() - this.#startedAt < 1000;
    if (findMembers(isRecent ? listProcessesAfter(this.#leader) : listProcesses()).length === 0) return;
    if (!(await pollUntil(detachGraceMs, (processes) => findMembers(processes).length === 0))) {
      await this.#stop(findMembers);
    }
  }

  /** Tells the watchdog that it need not stop these processes any more. */
  release(): void {
    for (const unwatch of this.#sessions.values()) unwatch();
  }

  /** Sends TERM, then KILL to whatever outlasts it, and resolves when no process is left. */
  async #stop(findMembers: (processes: ProcessInfo[]) => ProcessInfo[]): Promise<void> {
    const members = findMembers(listProcesses());
    if (!signalGroups(members, 'SIGTERM')) return;
    // A suspended process handles TERM only once it is continued.
    signalGroups(members, 'SIGCONT');
    if (await pollUntil(termGraceMs, (processes) => findMembers(processes).length === 0)) return;
    // KILL is repeated, since a process may have started a new group after the list was read.
    await pollUntil(killGraceMs, (processes) => !signalGroups(findMembers(processes), 'SIGKILL'));
  }

  #membersOf(processes: ProcessInfo[]): ProcessInfo[] {
    return processes.filter(({ session, isZombie }) => !isZombie && this.#sessions.has(session));
  }

  #addSessionsOfDescendants(processes: ProcessInfo[]): void {
    for (let known = 0; known < this.#sessions.size; ) {
      known = this.#sessions.size;
      const members = new Set(this.#membersOf(processes).map(({ pid }) => pid));
      for (const { parent, session } of processes) if (members.has(parent)) this.#addSession(session);
    }
  }

  #addSession(session: number): void {
    if (!this.#sessions.has(session)) this.#sessions.set(session, watchSession(session));
  }
}

/** Returns false if the time ran out first. */
async function pollUntil(timeoutMs: number, isDone: (processes: ProcessInfo[]) => boolean): Promise<boolean> {
  const deadline = performance.now() + timeoutMs;
  while (performance.now() < deadline) if (isDone(await pollProcesses())) return true;
  return false;
}

/** Signals whole groups, which also reaches a child that was forked a moment ago. Returns whether any was reached. */
function signalGroups(members: ProcessInfo[], signal: NodeJS.Signals): boolean {
  const groups = new Set(members.map(({ group }) => group));
  return [...groups].filter((group) => signalGroup(group, signal)).length > 0;
}

function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    // The group has just ended, or belongs to another user, as after `sudo`.
    return false;
  }
}
