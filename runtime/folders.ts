import { join } from 'node:path';

/** Gives the path of the folder that all of a run's steps share. */
export function runFolder(home: string, runId: string): string {
  return join(home, 'pipelines', runId);
}
