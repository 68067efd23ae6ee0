import { setTimeout as delay } from 'node:timers/promises';

const termGraceMs = 1500;
// An orphan that nobody reaps stays in its group for ever, so the wait after KILL has an end too.
const killGraceMs = 400;
const pollMs = 10;

/** Sends TERM, and KILL to whatever outlasts it. With `ref: false` the wait does not keep Node alive. */
export async function stopGroup(group: number, { ref }: { ref: boolean }): Promise<void> {
  if (!signalGroup(group, 'SIGTERM') || (await empties(group, termGraceMs, ref))) return;
  signalGroup(group, 'SIGKILL');
  await empties(group, killGraceMs, ref);
}

async function empties(group: number, withinMs: number, ref: boolean): Promise<boolean> {
  const deadline = performance.now() + withinMs;
  while (performance.now() < deadline) {
    await delay(pollMs, undefined, { ref });
    if (!signalGroup(group, 0)) return true;
  }
  return false;
}

/** False when the group has no process left that we may signal. */
function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}
