import { RunchartError } from '../../../machines/errors.ts';
import { hasEnded, instancesOf, type PipelineRun, type WaitingFor } from '../../../machines/run.ts';
import type { WorkspaceClient } from '../../http/client.ts';
import { instanceName } from '../print/run.ts';

/** A step that waits for something from outside the engine, such as an answer or an event. */
export interface OutsideWait {
  runId: string;
  /** This is the step's id, or inside a loop its address. */
  address: string;
  label: string;
  /** A block can run the step again by itself, in another round or attempt. */
  isInBlock: boolean;
  waitingFor: Exclude<WaitingFor, { kind: 'time' }>;
}

export interface RunInTree {
  run: PipelineRun;
  /** This names the steps that called the run, and is printed before the ids of the run's own steps. */
  prefix: string;
}

/** A run and the children that it waits for, at any depth. */
export interface RunTree {
  root: PipelineRun;
  children: RunInTree[];
  waits: OutsideWait[];
  /** This is true if the tree can progress unaided: a step runs or sleeps, or a run has yet to start. */
  moving: boolean;
}

export async function readTree(workspace: WorkspaceClient, id: string): Promise<RunTree> {
  const tree: RunTree = { root: await workspace.getRun(id), children: [], waits: [], moving: false };
  let queuedChild = false;

  async function visit({ run, prefix }: RunInTree): Promise<void> {
    if (run.status !== 'suspended') tree.moving = true;
    const instances = run.steps.flatMap((step) => instancesOf(step).map((instance) => ({ step, instance })));
    for (const { step, instance } of instances) {
      const { address, status, waitingFor } = instance;
      if (status !== 'suspended' || !waitingFor) continue;
      const isInBlock = step.parent !== undefined || step.block !== undefined;
      const wait = { runId: run.id, address, isInBlock, label: prefix + instanceName(instance) };
      if (waitingFor.kind === 'time') {
        tree.moving = true;
      } else if (waitingFor.kind !== 'tasks') {
        tree.waits.push({ ...wait, waitingFor });
      } else if (waitingFor.childRunIds.length === 0) {
        // An id that names a run is a child that has just ended, which the step is about to be told.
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
  // A child may be queued behind a sibling that waits at a gate. Neither moves until the gate is answered.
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

/** Finds the highest unfinished ancestor of a run, or else the run itself. A child's progress can unblock them all. */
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
