import { z } from 'zod';
import { type AgentRunner, requireOpen } from '../../bodies/agents/agent-runner.ts';
import { type AgentTask, asAgentTask } from '../../bodies/agents/assignment.ts';
import type { StepTask } from '../../bodies/agents/store/task-store.ts';
import type { AgentTaskService } from '../../bodies/agents/task-service.ts';
import { submitAnswer } from '../../bodies/agents/tools/answer.ts';
import { delegate } from '../../bodies/agents/tools/delegate.ts';
import { usageSchema } from '../../bodies/agents/usage.ts';
import { RunchartError } from '../../machines/errors.ts';
import { isObject, type Json, type JsonObject } from '../../machines/json.ts';
import type { AuditLog } from '../../runtime/audit-log.ts';
import type { Caller } from '../../runtime/contract/caller.ts';
import type { MethodsOf } from '../../runtime/contract/operation.ts';
import { bindOperations, createMethods } from '../operations/methods.ts';
import { taskOperations, viewTask } from '../operations/tasks.ts';

interface Tool<Extra extends unknown[] = [], Input = Record<string, unknown>> {
  description: string;
  input: z.ZodObject & z.ZodType<Input>;
  /** If the input is checked on another machine, this JSON Schema is listed in place of `input`. */
  inputSchema?: JsonObject;
  /** Gives text, or JSON. */
  call(input: Input, ...extra: Extra): Promise<unknown>;
}

export type Tools = Record<string, Tool>;
export type TaskTools = Record<string, Tool<[task: StepTask]>>;

/** Infers the type of `call`'s argument from the `input` schema. */
function tool<Input, Extra extends unknown[] = [task: StepTask]>(definition: Tool<Extra, Input>): Tool<Extra> {
  return definition as unknown as Tool<Extra>;
}

/** Returns the tools for a task's token, which all work on that task. `current` gives the task as it is at a call. */
export function toolsForTask(
  runner: AgentRunner,
  task: StepTask,
  ofPlugins: TaskTools,
  signal: AbortSignal,
  current = async (): Promise<StepTask> => task,
): Tools {
  const entries = Object.entries({ ...taskTools(runner, task, signal), ...(asAgentTask(task) && ofPlugins) });
  return Object.fromEntries(
    entries.map(([name, each]) => [name, { ...each, call: async (input) => each.call(input, await current()) }]),
  );
}

/**
 * Returns the tools for a workspace's token. A client cannot change its token between calls, so each takes a `taskId`.
 */
export function toolsForWorker(
  service: AgentTaskService,
  workspace: string,
  caller: Caller,
  audit: AuditLog,
  signal: AbortSignal,
): Tools {
  const methods = createMethods(bindOperations(taskOperations, service), {
    workspace,
    caller,
    audit,
    isClosing: () => false,
  });
  const { listTasks, claimTask } = methods as MethodsOf<typeof taskOperations>;
  const taskId = z.string();
  const onAnyTask = Object.entries({ ...taskTools(service, undefined, signal), ...pluginTools(service) }).map(
    ([name, each]): [string, Tool] => [
      name,
      {
        description: each.description,
        input: each.input.safeExtend({ taskId }),
        call: async ({ taskId, ...input }) => each.call(input, await service.require(workspace, String(taskId))),
      },
    ],
  );
  return {
    list_tasks: {
      description: 'Lists the open tasks, newest first. Those whose claimedBy is null are free.',
      input: z.strictObject({ agentId: z.string().optional(), cursor: z.string().optional() }),
      call: (filter) => listTasks({ ...filter, status: 'open' }),
    },
    claim_task: {
      description: 'Claims an open task, so that nobody else starts on it.',
      input: z.strictObject({ taskId, takeOver: z.boolean().optional() }),
      call: ({ taskId, ...options }) => claimTask(String(taskId), { ...options, actor: caller.name }),
    },
    ...Object.fromEntries(onAnyTask),
  };
}

/** If the task is known, this returns only the tools that it can use, with descriptions that are written for it. */
function taskTools(runner: AgentRunner, known: StepTask | undefined, signal: AbortSignal): TaskTools {
  const members = asAgentTask(known)?.request.members;
  const team = members?.map(({ id, description }) => `\n- ${id}${description ? `: ${description}` : ''}`).join('');
  const schema = known?.request?.schema;
  const mustFit = schema === undefined ? '' : ` It must fit this JSON Schema: ${JSON.stringify(schema)}`;
  const tools: TaskTools = {
    submit_output: tool({
      description: `Hands in your answer, and so ends the task. Call it last, and once.${mustFit}`,
      input: z.strictObject({ output: outputField(schema) }),
      call: ({ output }, task) => submitAnswer(runner, task, output),
    }),
    report_usage: tool({
      description: 'Records what you have used since your last report. Call it only with figures that you know.',
      input: usageSchema,
      call: (usage, task) => runner.reportUsage(task, usage).then(() => 'Recorded.'),
    }),
    get_task: tool({
      description: 'Gives the task: its prompt, the schema of its answer, its folder and its mode.',
      input: z.strictObject({}),
      call: async (_, task) => viewTask(task),
    }),
  };
  if (members || !known) {
    tools.delegate_task = tool({
      description: `Gives a member of the team that you lead a part of your task, and returns the answer. The member sees only this prompt.${team ?? ''}`,
      input: z.strictObject({ agentId: z.string(), prompt: z.string().min(1) }),
      call: (part, task) => delegate(runner, openAgentTask(task), part, signal),
    });
  }
  return tools;
}

/** Returns the tools that the engine's plugins offer to agents. */
export function pluginTools(service: AgentTaskService): TaskTools {
  const tools: TaskTools = {};
  for (const [name, offered] of service.host.agentTools) {
    tools[name] = tool({
      description: offered.description,
      input: offered.input,
      call(input, task) {
        const { workspace, id: taskId, runId, stepId, request } = openAgentTask(task);
        return offered.handle(input, {
          workspace,
          taskId,
          agentId: request.assignee,
          runId,
          stepId,
          spaceId: request.spaceId,
        });
      },
    });
  }
  return tools;
}

/**
 * Accepts any JSON. The schema states the answer's type, or models would send an object as text. It states no more,
 * because each model's API refuses other keywords.
 */
function outputField(schema: Json | undefined): z.ZodType<unknown> {
  const field = z.unknown().refine((value) => value !== undefined, 'Required');
  const type = isObject(schema) ? (schema.type ?? (schema.properties && 'object')) : undefined;
  return field.meta({
    description: 'Your answer.',
    ...(typeof type === 'string' && { type }),
    ...(type === 'array' && { items: {} }),
  });
}

function openAgentTask(row: StepTask): AgentTask {
  requireOpen(row);
  const task = asAgentTask(row);
  if (!task) throw new RunchartError('conflict', `The task "${row.id}" was not dispatched to an agent`);
  return task;
}
