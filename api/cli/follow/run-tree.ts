import { RunchartError } from '../../../machines/errors.ts';
import { hasEnded, type PipelineRun, type WaitingFor } from '../../../machines/run.ts';
import type { WorkspaceClient } from '../../http/client.ts';
import { oneLine } from '../print/terminal.ts';

/** A step that nothing inside the engine will move. */
export interface OutsideWait {
  runId: string;
  stepId: string;
  label: string;
  waitingFor: Exclude<WaitingFor, { kind: 'time' }>;
}

export interface RunInTree {
  run: PipelineRun;
  /** The steps that called it, to put before the ids of its own. */
  prefix: string;
}

/** A run and the children that it waits for, at any depth. */
export interface RunTree {
  root: PipelineRun;
  children: RunInTree[];
  waits: OutsideWait[];
  /** Whether something in it goes on by itself: a step that runs or sleeps, or a run that has yet to start. */
  moving: boolean;
}

export async function readTree(workspace: WorkspaceClient, id: string): Promise<RunTree> {
  const tree: RunTree = { root: await workspace.getRun(id), children: [], waits: [], moving: false };
  let queuedChild = false;

  async function visit({ run, prefix }: RunInTree): Promise<void> {
    if (run.status !== 'suspended') tree.moving = true;
    for (const { id: stepId, status, waitingFor } of run.steps) {
      if (status !== 'suspended' || !waitingFor) continue;
      const wait = { runId: run.id, stepId, label: prefix + oneLine(stepId) };
      if (waitingFor.kind === 'time') {
        tree.moving = true;
      } else if (waitingFor.kind !== 'tasks') {
        tree.waits.push({ ...wait, waitingFor });
      } else if (waitingFor.childRunIds.length === 0) {
        // Ids that name runs are children which have just ended, and the step is about to hear of it.
        const ids = await outsideTasks(workspace, waitingFor.ids);
        if (ids.length === 0) tree.moving = true;
        else tree.waits.push({ ...wait, waitingFor: { ...waitingFor, ids } });
      } else {
        for (const childId of waitingFor.childRunIds) {
          const position = waitingFor.ids.length > 1 ? `[${waitingFor.ids.indexOf(childId) + 1}]` : '';
          const child = { run: await workspace.getRun(childId), prefix: `${wait.label}${position} › ` };
          tree.children.push(child);
          if (child.run.status === 'queued') queuedChild = true;
          else await visit(child);
        }
      }
    }
  }

  if (!hasEnded(tree.root.status)) await visit({ run: tree.root, prefix: '' });
  // A child may be queued behind a sibling that stands at a gate, and then only the answer moves either.
  if (queuedChild && tree.waits.length === 0) tree.moving = true;
  return tree;
}

async function outsideTasks(workspace: WorkspaceClient, ids: string[]): Promise<string[]> {
  const outside: string[] = [];
  for (const id of ids) {
    await workspace.getRun(id).catch((error) => {
      if (!(error instanceof RunchartError && error.code === 'not-found')) throw error;
      outside.push(id);
    });
  }
  return outside;
}

/** The highest unfinished run above this one, or else itself. When a child moves, so may all that wait for it. */
export async function topOf(workspace: WorkspaceClient, id: string): Promise<string> {
  let top = await workspace.getRun(id);
  while (top.parentPipelineRunId !== null) {
    const parent = await workspace.getRun(top.parentPipelineRunId).catch((error) => {
      if (!(error instanceof RunchartError && error.code === 'not-found')) throw error;
    });
    if (!parent || hasEnded(parent.status)) break;
    top = parent;
  }
  return top.id;
}
