import { type CallToolResult, createMcpHandler, Server, type Tool } from '@modelcontextprotocol/server';
import type { Context } from 'hono';
import { z } from 'zod';
import type { AgentTaskService } from '../../bodies/agents/task-service.ts';
import { RunchartError } from '../../machines/errors.ts';
import { own } from '../../machines/json.ts';
import { asRefusal } from '../../runtime/refusals.ts';
import { type Caller, workspaceFor } from '../http/access.ts';
import { readJson, readWorkspace } from '../http/request.ts';
import { parseArgument } from '../library/parse-argument.ts';
import { type Tools, toolsForTask, toolsForWorker } from './tools.ts';

const ignore = (): void => {};

/** Answers one MCP request. Nothing is kept between requests, so any node can answer the next. */
export async function serveMcp(c: Context, service: AgentTaskService, caller: Caller): Promise<Response> {
  const { signal } = c.req.raw;
  const workspace = workspaceFor(caller, readWorkspace(c));
  if (caller.taskId !== undefined) service.processes.get(caller.taskId)?.touch();
  const tools =
    caller.taskId === undefined
      ? toolsForWorker(service, workspace, caller, signal)
      : toolsForTask(service, await service.require(workspace, caller.taskId), signal);
  // Our own parser keeps the digits of large integers.
  const parsedBody = c.req.method === 'POST' ? ((await readJson(c, service.host.limits)) ?? null) : undefined;
  const logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };
  return createMcpHandler(() => serverWith(tools, service), { logger }).fetch(c.req.raw, { parsedBody });
}

/** The SDK's `McpServer` would refuse an off-schema answer by itself, and so keep it from being counted. */
function serverWith(tools: Tools, { host }: AgentTaskService): Server {
  const server = new Server({ name: 'runchart', version: '1' }, { capabilities: { tools: {} } });
  server.setRequestHandler('tools/list', () => ({
    tools: Object.entries(tools).map(([name, { description, input }]) => {
      const { $schema, ...inputSchema } = z.toJSONSchema(input, { io: 'input' });
      return { name, description, inputSchema: inputSchema as Tool['inputSchema'] };
    }),
  }));
  server.setRequestHandler('tools/call', async ({ params: { name, arguments: given } }): Promise<CallToolResult> => {
    const tool = own(tools, name);
    try {
      if (!tool)
        throw new RunchartError('not-found', `There is no such tool. There are: ${Object.keys(tools).join(', ')}`);
      const result = await tool.call(parseArgument(tool.input, given ?? {}, 'arguments'));
      return {
        content: [{ type: 'text', text: typeof result === 'string' ? result : JSON.stringify(result ?? null) }],
      };
    } catch (error) {
      const refusal = asRefusal(error);
      if (refusal instanceof RunchartError)
        return { isError: true, content: [{ type: 'text', text: refusal.message }] };
      host.logger.error({ err: refusal, tool: name }, 'A tool failed');
      return {
        isError: true,
        content: [{ type: 'text', text: 'Runchart failed unexpectedly. Its log has the cause.' }],
      };
    }
  });
  return server;
}
