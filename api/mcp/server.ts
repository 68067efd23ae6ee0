import { createMcpHandler } from '@modelcontextprotocol/server';
import type { Context } from 'hono';
import type { AgentTaskService } from '../../bodies/agents/task-service.ts';
import { RunchartError } from '../../machines/errors.ts';
import { AuditLog } from '../../runtime/audit-log.ts';
import { asRefusal } from '../../runtime/refusals.ts';
import { type Caller, workspaceFor } from '../http/access.ts';
import { readJson, readWorkspace } from '../http/request.ts';
import { withAuditEntries } from './audited-tools.ts';
import { toolServer } from './tool-server.ts';
import { toolsForTask, toolsForWorker } from './tools.ts';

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
      : toolsForTask(service, await service.require(workspace, caller.taskId), signal);
  const tools = withAuditEntries(offered, audit, workspace, caller);
  // Our own parser keeps the digits of large integers.
  const parsedBody = c.req.method === 'POST' ? ((await readJson(c, service.host.limits)) ?? null) : undefined;
  const logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };
  return createMcpHandler(() => toolServer(tools, (error, tool) => describeError(service, error, tool)), {
    logger,
  }).fetch(c.req.raw, { parsedBody });
}

/** An agent is told why a call was refused. Any other error goes to the log, since it may hold details of the host. */
function describeError({ host }: AgentTaskService, error: unknown, tool: string): string {
  const refusal = asRefusal(error);
  if (refusal instanceof RunchartError) return refusal.message;
  host.logger.error({ err: refusal, tool }, 'A tool failed');
  return 'Runchart failed unexpectedly. Its log has the cause.';
}
