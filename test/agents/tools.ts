import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { onTestFinished } from 'vitest';
import { serveApi, token } from '../http/api.ts';
import type { Host } from '../support/index.ts';
import { ask, external } from './agents.ts';

/** Opens a task, and gives a function that calls a tool for it over MCP. It gives the tool's JSON, or throws its error. */
export async function toolsOfAgent(host: Host) {
  await host.ws.putAgent(external('caller'));
  await host.runUntilIdle([ask('work', 'caller', 'Look around')]);
  const [task] = (await host.ws.listTasks({ agentId: 'caller' })).items;
  const headers = { Authorization: `Bearer ${token}`, 'X-Workspace': host.ws.name };
  const url = new URL('/mcp', (await serveApi(host)).url);
  const client = new Client({ name: 'caller', version: '1' });
  await client.connect(new StreamableHTTPClientTransport(url, { requestInit: { headers } }));
  onTestFinished(() => client.close());
  return async (name: string, input: object = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: { ...input, taskId: task.id } });
    if (isError) throw new Error(content[0].text);
    return JSON.parse(content[0].text);
  };
}
