import { agentTaskServices } from '../../library/agent-setup.ts';
import { authorize, requireScope } from '../access.ts';
import type { Route } from '../route.ts';

export const mcpRoute: Route = (app, engine, authenticate) => {
  app.openAPIRegistry.registerPath({
    operationId: 'callMcp',
    method: 'post',
    path: '/mcp',
    summary: "Call the MCP server. A task's token needs no scope",
    security: [{ token: ['approve'] }],
    responses: { 200: { description: 'As the Streamable HTTP transport of MCP defines it' } },
  });
  app.all('/mcp', async (c) => {
    const caller = await authorize(c, authenticate);
    if (caller.taskId === undefined) requireScope(caller, 'approve');
    const service = agentTaskServices.get(engine);
    if (!service) throw new Error('createApp needs the very object that createEngine gave');
    return (await import('../../mcp/server.ts')).serveMcp(c, service, caller);
  });
};
