// Answers `RemoteTaskStore` about the tasks of a worker's step.
import { z } from 'zod';
import { type AgentTask, asAgentTask } from '../../../bodies/agents/assignment.ts';
import { RunchartError } from '../../../machines/errors.ts';
import { isName } from '../../../runtime/names.ts';
import type { Node } from '../../../runtime/node/node.ts';
import { raiseTaskCost } from '../../../runtime/tasks.ts';
import { toWire } from '../wire-task.ts';
import { agentServiceOf, isOwnTask, outOfReach, ownTask, programTask, readableTask } from './access.ts';
import { method } from './method.ts';

const id = z.uuid();
const byId = z.strictObject({ id });
const name = z.string().refine(isName, 'Expected 1 to 200 characters with no control character');
const amount = z.number().min(0).max(Number.MAX_SAFE_INTEGER);
const place = z.string().regex(/^[\d.]{1,200}$/);
const outcome = z.union([z.strictObject({ error: z.string() }), z.strictObject({ output: z.unknown().nonoptional() })]);

export const taskMethods = {
  countTasks: method(z.strictObject({ place: place.optional() }), ({ place }, call, node) =>
    agentServiceOf(node).store.count(call, place),
  ),

  listContinued: method(
    z.strictObject({ indexes: z.array(z.int().min(0).nullable()).max(100).optional() }),
    async ({ indexes }, call, node) => {
      if (call.continues === undefined) throw outOfReach(call, "another step's tasks");
      const rows = await agentServiceOf(node).store.listContinued(call, call.continues, indexes);
      return rows.filter(asAgentTask).map(toWire);
    },
  ),

  listWithSubtasks: method(z.strictObject({ ids: z.array(id) }), async ({ ids }, call, node) => {
    const rows = await agentServiceOf(node).store.listWithSubtasks(call, ids);
    const foreign = rows.find((row) => !isOwnTask(call, row));
    if (foreign) throw outOfReach(call, `the task "${foreign.id}"`);
    return rows.map(toWire);
  }),

  getTask: method(byId, async ({ id }, call, node) => toWire(await readableTask(node, call, id))),

  getTaskStatus: method(byId, async ({ id }, call, node) => (await ownTask(node, call, id)).status),

  claimTask: method(
    z.strictObject({ id, claimedBy: name, tokenHash: z.base64url().length(43) }),
    async ({ id, ...claim }, call, node) => {
      const claimed = await agentServiceOf(node).store.claim(await programTask(node, call, id), claim);
      return claimed ? toWire(claimed) : null;
    },
  ),

  amendTask: method(
    z.strictObject({
      id,
      sessionId: z.string().optional(),
      centsBefore: amount.optional(),
      folder: z.string().optional(),
    }),
    async ({ id, ...fields }, call, node) =>
      agentServiceOf(node).store.amend(await programTask(node, call, id), fields),
  ),

  // Asked again, it gives no session. The agent is then given the earlier prompts and replies instead.
  takeSession: method(byId, async ({ id }, call, node) => {
    const task = await readableTask(node, call, id);
    if (task.stepId !== call.continues) throw outOfReach(call, `the session of the task "${id}"`);
    return (await agentServiceOf(node).store.takeSession(call, id)) ?? null;
  }),

  raiseCost: method(z.strictObject({ id, cents: amount, tokens: amount }), async ({ id, ...total }, call, node) => {
    const task = await programTask(node, call, id);
    if (task.costCents >= total.cents && task.tokens >= total.tokens) return;
    await audited(node, task, 'reportUsage', () => raiseTaskCost(node, call.workspace, id, total));
  }),

  // `before` is the count that the worker last read, so a higher one means that this answer is counted.
  countRefusedAnswer: method(z.strictObject({ id, before: z.int().min(0) }), async ({ id, before }, call, node) => {
    const task = await programTask(node, call, id);
    return task.refusedAnswers > before ? task.refusedAnswers : agentServiceOf(node).store.countRefusedAnswer(task);
  }),

  endTask: method(z.strictObject({ id, outcome }), async ({ id, outcome }, call, node) => {
    const hasThisOutcome = (task: AgentTask): boolean =>
      JSON.stringify(task.outcome) === JSON.stringify({ id, ...outcome });
    const task = await programTask(node, call, id);
    if (hasThisOutcome(task)) return;
    try {
      await audited(node, task, 'completeTask', () => agentServiceOf(node).store.end(task, outcome));
    } catch (error) {
      // The request that the worker gave up on may have been stored meanwhile.
      const isConflict = error instanceof RunchartError && error.code === 'conflict';
      if (!isConflict || !hasThisOutcome(await programTask(node, call, id))) throw error;
    }
  }),

  ensureSubtask: method(
    z.strictObject({
      leaderId: id,
      id,
      assignee: name,
      harness: z.enum(['acp', 'command', 'model', 'external']),
      prompt: z.string(),
    }),
    async ({ leaderId, ...wanted }, call, node) => {
      const leader = await programTask(node, call, leaderId);
      const { store } = agentServiceOf(node);
      const subtask = await audited(node, leader, 'delegateTask', () => store.ensureSubtask(leader, wanted));
      return subtask ? toWire(subtask) : null;
    },
  ),
};

/** Records a change under the name that it has when a node's agent makes it with a tool. */
function audited<Result>(node: Node, task: AgentTask, operation: string, work: () => Promise<Result>): Promise<Result> {
  const { workspace, id: target, claimedBy, assignee } = task;
  return node.audit.record({ workspace, actor: claimedBy ?? assignee, operation, target, details: {} }, work);
}
