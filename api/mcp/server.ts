import { createMcpHandler, type Server } from '@modelcontextprotocol/server';
import type { Context } from 'hono';
import type { Logger } from 'pino';
import type { AgentTaskService } from '../../bodies/agents/task-service.ts';
import { RunchartError } from '../../machines/errors.ts';
import type { Limits } from '../../machines/limits.ts';
import { AuditLog } from '../../runtime/audit-log.ts';
import { asRefusal } from '../../runtime/refusals.ts';
import { RequestBody } from '../../runtime/request-body.ts';
import { authorize, type Caller, taskTokens, workspaceFor } from '../http/access.ts';
import { readJson, readWorkspace } from '../http/request.ts';
import { withAuditEntries } from './audited-tools.ts';
import { toolServer } from './tool-server.ts';
import { pluginTools, type Tools, toolsForTask, toolsForWorker } from './tools.ts';

const ignore = (): void => {};

/** Answers one MCP request. Nothing is kept between requests, so any node can answer the next. */
export async function serveMcp(c: Context, service: AgentTaskService, caller: Caller): Promise<Response> {
  const { signal } = c.req.raw;
  const workspace = workspaceFor(caller, readWorkspace(c));
  if (caller.taskId !== undefined) service.processes.get(caller.taskId)?.takeCall();
  const audit = new AuditLog(service.host);
  const offered =
    caller.taskId === undefined
      ? toolsForWorker(service, workspace, caller, audit, signal)
      : toolsForTask(service, await service.require(workspace, caller.taskId), pluginTools(service), signal);
  return serveTools(c, withAuditEntries(offered, audit, workspace, caller), service.host);
}

/** Answers one MCP request, if it has the token of a task. */
export async function serveTask(c: Context, service: AgentTaskService): Promise<Response> {
  return serveMcp(c, service, await authorize(c, taskTokens(service)));
}

/** Answers one MCP request with these tools. */
export async function serveTools(
  c: Context,
  tools: Tools,
  host: { limits: Limits; logger: Logger },
): Promise<Response> {
  const logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };
  const server = (): Server => toolServer(tools, (error, tool) => describeError(host.logger, error, tool));
  return RequestBody.use(c.req.raw, async (body) => {
    // Our own parser keeps the digits of large integers.
    const parsedBody = c.req.method === 'POST' ? ((await readJson(body, host.limits)) ?? null) : undefined;
    return createMcpHandler(server, { logger }).fetch(c.req.raw, { parsedBody });
  });
}

/** An agent is told why a call was refused. Any other error goes to the log, since it may hold details of the host. */
export function describeError(logger: Logger, error: unknown, tool: string): string {
  const refusal = asRefusal(error);
  if (refusal instanceof RunchartError) return refusal.message;
  logger.error({ err: refusal, tool }, 'A tool failed');
  return 'Runchart failed unexpectedly. Its log has the cause.';
}
