import { randomUUID } from 'node:crypto';
import type { Context } from 'hono';
import type { Logger } from 'pino';
import { z } from 'zod';
import type { AgentRunner } from '../../bodies/agents/agent-runner.ts';
import type { AgentTask } from '../../bodies/agents/assignment.ts';
import type { StepTask } from '../../bodies/agents/store/task-store.ts';
import { hashOfToken } from '../../bodies/agents/task-token.ts';
import { RunchartError } from '../../machines/errors.ts';
import { authorize } from '../http/access.ts';
import { RequestError } from '../http/problem.ts';
import { type LoopbackServer, loopbackServer } from '../mcp/loopback.ts';
import { type TaskTools, toolsForTask } from '../mcp/tools.ts';
import type { Ask } from './ask.ts';

/** Serves MCP to the agent programs that are running on a worker. It accepts only their tokens. */
export class WorkerMcpServer {
  readonly #runner: AgentRunner;
  readonly #ask: Ask;
  readonly #logger: Logger;
  readonly #loopback: LoopbackServer;
  readonly #prepared = new WeakMap<AgentTask, { row: StepTask; ofPlugins: TaskTools }>();

  constructor(runner: AgentRunner, ask: Ask, logger: Logger) {
    this.#runner = runner;
    this.#ask = ask;
    this.#logger = logger;
    this.#loopback = loopbackServer(logger, (c) => this.#serve(c));
  }

  /**
   * Returns the address for a program that is about to start. Its tools are read now, because an agent whose request
   * for them met an absent server would give up, and work without them.
   */
  async urlFor(task: AgentTask): Promise<string> {
    const [row, ofPlugins] = await Promise.all([this.#runner.store.require(task, task.id), this.#pluginTools(task)]);
    this.#prepared.set(task, { row, ofPlugins });
    return this.#loopback.url();
  }

  close(): Promise<void> {
    return this.#loopback.close();
  }

  async #serve(c: Context): Promise<Response> {
    const { serveTools } = await import('../mcp/server.ts');
    const runner = this.#runner;
    const { taskId = '' } = await authorize(c, async (token) => {
      const hash = hashOfToken(token);
      const task = [...runner.processes.values()].find(({ tokenHash }) => tokenHash === hash)?.task;
      return task && { name: task.request.assignee, scopes: [], taskId: task.id };
    });
    const agent = runner.processes.get(taskId);
    const prepared = agent && this.#prepared.get(agent.task);
    if (!prepared) throw new RequestError('unauthorized', "The token's task has ended");
    agent.takeCall();
    const { row, ofPlugins } = prepared;
    const tools = toolsForTask(runner, row, ofPlugins, c.req.raw.signal, () => runner.store.require(row, row.id));
    return serveTools(c, tools, { limits: runner.limits, logger: this.#logger });
  }

  /** Returns the tools of the server's plugins. The server checks their input and executes them. */
  async #pluginTools(task: AgentTask): Promise<TaskTools> {
    const tools: TaskTools = {};
    for (const { name, description, inputSchema } of await this.#ask(task, 'listTools', {})) {
      tools[name] = {
        description,
        inputSchema,
        input: z.looseObject({}),
        call: async (input) => {
          const reply = await this.#ask(task, 'callTool', { id: task.id, requestId: randomUUID(), name, input });
          if ('error' in reply) throw new RunchartError('invalid-input', reply.error);
          return reply.text;
        },
      };
    }
    return tools;
  }
}
