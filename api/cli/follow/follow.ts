import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { RunchartError } from '../../../machines/errors.ts';
import { hasEnded, type PipelineRun } from '../../../machines/run.ts';
import type { WorkspaceClient } from '../../http/client.ts';
import type { Connection } from '../connection/connection.ts';
import { localUser } from '../connection/local-server.ts';
import { ExitCode } from '../exit.ts';
import type { Invocation } from '../invocation.ts';
import { commandLine } from '../print/command-line.ts';
import { duration, printValues, statusWord } from '../print/run.ts';
import { note, oneLine, paint, printJson } from '../print/terminal.ts';
import { printWaits } from '../print/waits.ts';
import { askAt, canAsk, type Gate } from './ask.ts';
import { noteNewerVersion } from './newer-version.ts';
import { Progress } from './progress.ts';
import { type RunTree, readTree } from './run-tree.ts';

/** A busy run is read at most this often. */
const breathMs = 20;
/** Watching a run says nothing of its children, so they are read at this interval. */
const childPollMs = 150;

/** Shows a run until it ends, or until nothing in it can move without the outside world. Gives the exit code. */
export async function follow(invocation: Invocation, connection: Connection, id: string): Promise<number> {
  try {
    const tree = await showUntilStill(invocation, connection, id);
    const exitCode = conclude(invocation, tree);
    if (exitCode === ExitCode.failed) await noteNewerVersion(invocation, connection, tree.root);
    return exitCode;
  } catch (error) {
    const resume = paint('cyan', commandLine(invocation, 'resume', [id]));
    if (connection.place === 'here') note('\nStopped. The run is saved; carry on with\n  ', resume);
    else note('\nNo longer following the run, which was not cancelled. Follow it again with\n  ', resume);
    throw error;
  }
}

/** Prints a run's progress and asks at its gates, and gives the run once it has ended or only waits. */
export function showUntilStill({ signal }: Invocation, connection: Connection, id: string): Promise<RunTree> {
  const progress = new Progress();
  const asked = new Set<string>();
  return connection.repeatable(async (workspace) => {
    // After a reconnect, the engine may be another one that has not taken this run up yet.
    if (!hasEnded((await workspace.getRun(id)).status)) await workspace.resume(id).catch(unlessForbidden);
    return untilStill(workspace, id, progress, asked, signal);
  });
}

/** A token without the scope `run` cannot resume a run. It can still follow one, because a server moves every run. */
function unlessForbidden(error: unknown): void {
  if (!(error instanceof RunchartError && error.code === 'forbidden')) throw error;
}

async function untilStill(
  workspace: WorkspaceClient,
  id: string,
  progress: Progress,
  asked: Set<string>,
  signal: AbortSignal,
): Promise<RunTree> {
  const changes = workspace.watch(id, { signal })[Symbol.asyncIterator]();
  try {
    let previous: RunTree | undefined;
    for (;;) {
      signal.throwIfAborted();
      const tree = await readTree(workspace, id);
      await progress.show(workspace, tree);
      if (hasEnded(tree.root.status)) return tree;

      const gates = tree.waits.filter((wait): wait is Gate => wait.waitingFor.kind === 'answer');
      const gate = canAsk() ? gates.find((wait) => !asked.has(keyOf(wait)) && !hasVoted(wait)) : undefined;
      if (gate) {
        await askAt(workspace, gate, signal);
        asked.add(keyOf(gate));
      } else if (tree.children.length > 0 || tree.waits.some((wait) => wait.waitingFor.kind === 'tasks')) {
        // The runs are read one after another, so the tree counts as idle only when two reads in a row agree.
        if (!tree.moving && isDeepStrictEqual(tree, previous)) return tree;
        await sleep(childPollMs, undefined, { signal });
      } else if (tree.moving) {
        await changes.next();
        await sleep(breathMs, undefined, { signal });
      } else {
        return tree;
      }
      previous = tree;
    }
  } finally {
    // The outcome is already known, so an error from the stream no longer matters.
    await changes.return?.().catch(() => {});
  }
}

/** A gate that is short of its quorum keeps waiting, and must not ask the same person again. */
function hasVoted({ waitingFor }: Gate): boolean {
  return waitingFor.approval?.approvedBy.includes(localUser()) ?? false;
}

/** The key changes each time that a gate opens, so that the user is asked in every item, round and retry. */
function keyOf({ runId, waitingFor }: Gate): string {
  return `${runId} ${waitingFor.opening}`;
}

function conclude(invocation: Invocation, { root: run, waits }: RunTree): number {
  for (const warning of run.warnings) note(paint('yellow', 'warning'), `: ${warning}`);
  if (!hasEnded(run.status)) {
    printWaits(note, invocation, waits);
    if (invocation.json) printJson(run);
    return ExitCode.waiting;
  }

  note(`\n${oneLine(run.templateId)} `, statusWord(run.status), ` after ${duration(run.createdAt, run.finishedAt)}`);
  if (run.status !== 'completed') {
    if (run.error && !run.steps.some((step) => step.error && run.error?.includes(step.error))) note(run.error);
    note('  ', paint('cyan', commandLine(invocation, 'logs', [run.id])));
    note('  ', paint('cyan', commandLine(invocation, 'retry', [run.id])));
  }
  if (invocation.json) printJson(run);
  else if (run.status === 'completed') printResults(invocation, run);
  return run.status === 'completed' ? ExitCode.ok : ExitCode.failed;
}

/** Leaves out the keys in which steps keep notes about themselves. `runchart show` prints those too. */
function printResults(invocation: Invocation, run: PipelineRun): void {
  const bookkeeping = new Set(run.steps.flatMap(({ id }) => [`${id}_runDir`, `${id}_route`]));
  const results = Object.entries(run.state).filter(([key]) => !bookkeeping.has(key));
  if (results.length === 0) {
    note('No step has an output. For what they printed:\n  ', paint('cyan', commandLine(invocation, 'logs', [run.id])));
    return;
  }
  note();
  printValues(Object.fromEntries(results));
}
