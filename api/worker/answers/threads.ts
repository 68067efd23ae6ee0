// Answers `RemoteTaskStore` about the thread in which a worker's step keeps its prompts and replies.
import { z } from 'zod';
import { spacesPlugin } from '../../../bodies/spaces/plugin.ts';
import type { JoiningStep } from '../../../bodies/spaces/spaces.ts';
import { messageOf, RunchartError } from '../../../machines/errors.ts';
import { InsertionMeter } from '../../../machines/insertion-meter.ts';
import { asText } from '../../../machines/json.ts';
import { fillPlaceholders } from '../../../machines/placeholders.ts';
import { idempotencyKeyOf } from '../../../runtime/call/context.ts';
import type { Run } from '../../../runtime/core/run.ts';
import { readKey, VisibleInFrame, valueOfPlaceholder } from '../../../runtime/core/values.ts';
import type { Node } from '../../../runtime/node/node.ts';
import { requireRun } from '../../../runtime/run.ts';
import { agentServiceOf, outOfReach, ownTask, requireJoined } from './access.ts';
import { method, type WorkerCall } from './method.ts';

export const threadMethods = {
  // The server reads the step's config and the run's state itself, so a worker cannot name a space.
  joinThread: method(z.strictObject({ idempotencyKey: z.string() }), async ({ idempotencyKey }, call, node) => {
    const key = { workspace: call.workspace, id: call.runId };
    const stepIn = (run: Run | undefined): JoiningStep | undefined =>
      run && joiningStep(node, run, call, idempotencyKey);
    const step = stepIn(node.actors.current(key)) ?? stepIn(await requireRun(node, key));
    if (!step) throw outOfReach(call, 'the thread of another step');

    const { spaces } = node.settings.plugins.servicesOf(spacesPlugin);
    const { usesSpaceFolder, ...thread } = await spaces.joinThread(step);
    if (!usesSpaceFolder) return thread;
    const problem = `The step runs on a worker, and the folder of its space ${thread.spaceId} is on the server`;
    throw new RunchartError('conflict', `${problem}. Give the step a cwd, or run it without runsOn`);
  }),

  storePrompt: method(
    z.strictObject({
      spaceId: z.uuid(),
      conversationId: z.uuid(),
      prompt: z.string(),
      sender: z.string(),
      key: z.string().regex(/^prompt [\w .-]{1,200}$/),
    }),
    async (prompt, call, node) => {
      await requireJoined(node, call, prompt.spaceId);
      await agentServiceOf(node).store.storePrompt(call, prompt);
    },
  ),

  storeReply: method(z.strictObject({ id: z.uuid() }), async ({ id }, call, node) => {
    const task = await ownTask(node, call, id);
    await requireJoined(node, call, task.request.spaceId);
    await agentServiceOf(node).store.storeReply(task);
  }),
};

/** Finds the item or round of the step that has this idempotency key, and gives what its body sees. */
function joiningStep(node: Node, run: Run, call: WorkerCall, idempotencyKey: string): JoiningStep | undefined {
  const { identity, snapshot } = run;
  const { template } = identity;
  const instance = template.chart
    .instances(snapshot)
    .find(({ step, frame }) => step.id === call.stepId && idempotencyKeyOf(call.runId, step, frame) === idempotencyKey);
  if (!instance) return undefined;
  const view = template.chart.viewFrom(snapshot, instance.frame);
  const visible = new VisibleInFrame(identity, snapshot.context.input, view, node.settings.publicUrl);
  const { config } = template.bind(instance.step);
  const lenient = config.extras.allowUnresolvedPlaceholders;
  const inserted = new InsertionMeter(node.settings.limits);
  return {
    workspaceId: call.workspace,
    runId: call.runId,
    template: template.definition,
    config,
    read: (key) => readKey(visible, call.stepId, key),
    render(text) {
      try {
        return fillPlaceholders(text, (each) =>
          asText(inserted.add(valueOfPlaceholder(visible, call.stepId, each, { lenient }))),
        );
      } catch (cause) {
        // Only the message of a `RunchartError` reaches the worker, and so the step's error.
        throw new RunchartError('invalid-input', messageOf(cause), { cause });
      }
    },
  };
}
