import { z } from 'zod';
import { deleteEndedRun } from '../../db/runs.ts';
import { RunchartError } from '../../machines/errors.ts';
import type { PipelineRun } from '../../machines/run.ts';
import { removeFolder } from '../../runtime/contract/remove-folder.ts';
import type { Command } from '../../runtime/core/messages.ts';
import { viewRun } from '../../runtime/core/run.ts';
import { publishEvent } from '../../runtime/events/publish.ts';
import { runFolder } from '../../runtime/folders.ts';
import { forkRun } from '../../runtime/fork.ts';
import { checkName } from '../../runtime/names.ts';
import type { Node } from '../../runtime/node/node.ts';
import { readEvent, readOutput } from '../../runtime/outside-values.ts';
import { requireRun } from '../../runtime/run.ts';
import { leaveQueue, startRun } from '../../runtime/start.ts';
import { completeTask } from '../../runtime/tasks.ts';
import type { Workspace } from '../engine.ts';
import { parseArgument } from './options.ts';

const key = z.string().min(1).nullish();
const startOptions = z.strictObject({
  input: z.unknown().optional(),
  dedupKey: key,
  idempotencyKey: key,
  dryRun: z.boolean().nullish(),
});
const forkOptions = z.strictObject({
  fromStep: z.string().optional(),
  state: z.unknown().optional(),
  latest: z.boolean().optional(),
});

type MovingMethods = Pick<
  Workspace,
  | 'start'
  | 'send'
  | 'publish'
  | 'submit'
  | 'completeTask'
  | 'cancel'
  | 'retry'
  | 'fork'
  | 'kill'
  | 'resume'
  | 'deleteRun'
>;

export function movingMethods(node: Node, workspace: string): MovingMethods {
  const { actors, database, settings, sweeper, watchers, peers } = node;
  const { limits } = settings;
  const ask = async (id: string, command: Command): Promise<PipelineRun> =>
    viewRun(await actors.ask({ workspace, id }, command));

  return {
    async start(templateId, options) {
      const request = parseArgument(startOptions, options ?? {}, 'options');
      const { run, duplicate } = await startRun(node, workspace, templateId, request);
      return Object.assign(viewRun(run), { duplicate });
    },
    send: (id, event) => ask(id, { type: 'send', event: readEvent(event, limits) }),
    publish: (event) => publishEvent(node, workspace, event),
    submit(id, step, output, options) {
      const actor = options?.actor === undefined ? null : checkName(options.actor, 'The actor');
      return ask(id, { type: 'submit', step, output: readOutput(output, 'answer', limits), actor });
    },
    completeTask: (taskId, outcome) => completeTask(node, workspace, taskId, outcome),
    cancel: (id) => ask(id, { type: 'cancel' }),
    kill: (id, step, options) => ask(id, { type: 'kill', step, keepGates: options?.keepGates }),
    retry: async (id) => viewRun(await leaveQueue(node, await actors.ask({ workspace, id }, { type: 'retry' }))),
    fork: async (id, options) =>
      viewRun(await forkRun(node, { workspace, id }, parseArgument(forkOptions, options ?? {}, 'options'))),
    async resume(id) {
      const run = await ask(id, { type: 'catchUp' });
      // Its children may have work, too.
      sweeper.sweep();
      return run;
    },
    async deleteRun(id) {
      const { status } = await requireRun(node, { workspace, id });
      if (!(await database.transaction((orm) => deleteEndedRun(orm, { workspace, id })))) {
        throw new RunchartError('conflict', `Only a run that has ended can be deleted, and this one is ${status}`);
      }
      watchers.changed(id);
      peers.announceChange(id);
      await removeFolder(runFolder(settings.home, id));
    },
  };
}
