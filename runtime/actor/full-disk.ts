// The engine makes folders and scratch files for a step. If there is no room for those, that is not the step's fault.
import { tmpdir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { freeBytes } from '../../db/free-space.ts';
import type { AttemptResult } from '../core/attempt-result.ts';

const minFreeBytes = 2 ** 20;
const pollMs = 500;

interface DiskCall {
  home: string;
  execute(): Promise<AttemptResult>;
  signal(): AbortSignal;
  /** Called as the wait begins. The function that it gives resolves when the body may be called again, or never may. */
  onFull(folder: string): () => Promise<boolean>;
}

/**
 * Calls a body again, once there is room, if this process could not write to the home or the temporary folder. A
 * program that the step started fails as usual, since it may have filled the disk itself and have a handler to clean up.
 */
export async function repeatAfterFullDisk(call: DiskCall): Promise<AttemptResult> {
  for (;;) {
    const result = await call.execute();
    const folder = result.type === 'step.failed' && result.error.startsWith('ENOSPC: ') && (await findFull(call.home));
    if (!folder) return result;
    const mayRepeat = call.onFull(folder);
    const signal = call.signal();
    while (!signal.aborted && (await isFull(folder))) await sleep(pollMs, undefined, { signal }).catch(() => {});
    if (!(await mayRepeat())) return result;
  }
}

async function findFull(home: string): Promise<string | undefined> {
  for (const folder of [home, tmpdir()]) if (await isFull(folder)) return folder;
  return undefined;
}

async function isFull(folder: string): Promise<boolean> {
  return (await freeBytes(folder)) < minFreeBytes;
}
