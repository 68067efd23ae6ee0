// The engine makes folders and scratch files for a step. If there is no room for those, that is not the step's fault.
import { tmpdir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { freeBytes } from '../../db/free-space.ts';
import type { FailedAttempt } from '../core/attempt-result.ts';

const minFreeBytes = 2 ** 20;
const pollMs = 500;

/**
 * Gives the home or the temporary folder, if an attempt failed because this process could not write there. A program
 * that the step started fails as usual, since it may have filled the disk itself and have a handler to clean up.
 */
export async function fullFolderOf({ error }: FailedAttempt, home: string): Promise<string | undefined> {
  if (!error.startsWith('ENOSPC: ')) return undefined;
  for (const folder of [home, tmpdir()]) if (await isFull(folder)) return folder;
  return undefined;
}

/** Resolves when the folder's disk has room, or when `signal` aborts. */
export async function waitForSpace(folder: string, signal: AbortSignal): Promise<void> {
  while (!signal.aborted && (await isFull(folder))) await sleep(pollMs, undefined, { signal }).catch(() => {});
}

async function isFull(folder: string): Promise<boolean> {
  return (await freeBytes(folder)) < minFreeBytes;
}
