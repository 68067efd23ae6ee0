import { RunchartError } from '../../../machines/errors.ts';
import { hasEnded, instancesOf, type PipelineRun } from '../../../machines/run.ts';
import { type Connection, connected } from '../connection/connection.ts';
import { ExitCode } from '../exit.ts';
import { showUntilStill } from '../follow/follow.ts';
import { readTree, topOf } from '../follow/run-tree.ts';
import type { Invocation } from '../invocation.ts';
import { commandLine } from '../print/command-line.ts';
import { instanceName, statusWord } from '../print/run.ts';
import { note, oneLine, paint, print, printJson } from '../print/terminal.ts';
import { printWaits } from '../print/waits.ts';

/** Cancels a run, and stays for the handlers that this sets off. With the embedded database, nothing else would run them. */
export function cancelOne(invocation: Invocation, given: string): Promise<number> {
  return connected(invocation, 'brief', async (connection) => {
    const { id } = await connection.repeatable((workspace) => workspace.getRun(given));
    const related = await relatedRuns(connection, id);
    let run = await connection.once((workspace) => workspace.cancel(id));
    let exitCode: number = ExitCode.ok;
    if (!hasEnded(run.status) || related.some(hasHandlers)) {
      const ids = [...(hasEnded(run.status) ? [] : [id]), ...related.map((other) => other.id)];
      exitCode = await followHandlers(invocation, connection, ids);
      run = await connection.repeatable((workspace) => workspace.getRun(id));
    }
    if (invocation.json) printJson(run);
    else print(`Run ${run.id} of ${oneLine(run.templateId)} is `, statusWord(run.status));
    return exitCode;
  });
}

/** Returns the runs to follow once these are cancelled. Ask before the cancel, which ends the waits that lead to children. */
export async function runsWithHandlers(connection: Connection, ids: string[]): Promise<string[]> {
  const found = new Set<string>();
  for (const id of ids) {
    const run = await connection
      .repeatable((workspace) => workspace.getRun(id))
      .catch((error) => {
        // The cancel itself reports an id that names no one run.
        if (!(error instanceof RunchartError && ['not-found', 'conflict'].includes(error.code))) throw error;
      });
    const reached = run && !hasEnded(run.status) ? [run, ...(await relatedRuns(connection, run.id))] : [];
    if (reached.some(hasHandlers)) for (const each of reached) found.add(each.id);
  }
  return [...found];
}

function hasHandlers({ steps }: PipelineRun): boolean {
  return steps.some(({ handler }) => handler);
}

/** Returns the runs that a cancel reaches: the children, and the run at the top if this process would move it. */
function relatedRuns(connection: Connection, id: string): Promise<PipelineRun[]> {
  return connection.repeatable(async (workspace) => {
    const children = (await readTree(workspace, id)).children.map(({ run }) => run);
    const top = connection.place === 'here' ? await topOf(workspace, id) : id;
    return top === id ? children : [...children, await workspace.getRun(top)];
  });
}

export async function followHandlers(invocation: Invocation, connection: Connection, ids: string[]): Promise<number> {
  // A second cancel has to reach this process while it holds the database.
  await connection.share();
  const exitCodes: number[] = [];
  for (const [index, id] of ids.entries()) {
    const command = (name: string, runId = id): string => commandLine(invocation, name, [runId]);
    note(`Waiting for the handlers of run ${id}. To stop them: `, paint('cyan', command('cancel')));
    const { root, waits } = await showUntilStill(invocation, connection, id).catch((error) => {
      note('\nThe cancel is saved, but its handlers have not ended. Carry on with');
      for (const left of ids.slice(index)) note('  ', paint('cyan', command('resume', left)));
      throw error;
    });
    printWaits(note, invocation, waits);
    const unfinished = root.steps
      .filter(({ handler }) => handler)
      .flatMap(instancesOf)
      .filter(({ status }) => status === 'failed' || status === 'cancelled');
    if (unfinished.length > 0)
      note(paint('red', `Handlers that did not complete: ${unfinished.map(instanceName).join(', ')}`));
    if (!hasEnded(root.status)) exitCodes.push(ExitCode.waiting);
    else if (unfinished.length > 0) exitCodes.push(ExitCode.failed);
  }
  return Math.max(ExitCode.ok, ...exitCodes);
}
