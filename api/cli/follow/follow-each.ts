import { hasEnded, type PipelineRun } from '../../../machines/run.ts';
import type { Connection } from '../connection/connection.ts';
import { ExitCode } from '../exit.ts';
import type { Invocation } from '../invocation.ts';
import { statusWord } from '../print/run.ts';
import { note, oneLine, paint } from '../print/terminal.ts';
import { printWaits } from '../print/waits.ts';
import { showUntilStill } from './follow.ts';
import { topOf } from './run-tree.ts';

/** Follows runs one after another, and gives each as it was left. With the embedded database, nothing else moves them. */
export async function followEach(
  invocation: Invocation,
  connection: Connection,
  ids: string[],
): Promise<PipelineRun[]> {
  const runs: PipelineRun[] = [];
  for (const id of ids) {
    note(paint('bold', `Run ${id}`));
    const top = await connection.repeatable((workspace) => topOf(workspace, id));
    const { waits } = await showUntilStill(invocation, connection, top).catch((error) => {
      note('\nNo longer following. These runs are saved, and `runchart resume` carries on with each:');
      for (const left of ids.slice(runs.length)) note(`  ${left}`);
      throw error;
    });
    printWaits(note, invocation, waits);
    const run = await connection.repeatable((workspace) => workspace.getRun(id));
    note(statusWord(run.status), run.error ? ` ${oneLine(run.error)}` : '', '\n');
    runs.push(run);
  }
  return runs;
}

/** A failure outweighs a wait. */
export function exitCodeOfAll(runs: PipelineRun[]): number {
  if (runs.some(({ status }) => hasEnded(status) && status !== 'completed')) return ExitCode.failed;
  return runs.every(({ status }) => status === 'completed') ? ExitCode.ok : ExitCode.waiting;
}
