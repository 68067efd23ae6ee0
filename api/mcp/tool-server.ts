import { type CallToolResult, type Tool as ListedTool, Server } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { RunchartError } from '../../machines/errors.ts';
import { own } from '../../machines/json.ts';
import { parseArgument } from '../library/parse-argument.ts';
import type { Tools } from './tools.ts';

/**
 * Returns an MCP server that offers these tools. `describe` words a tool's error for the agent. The SDK's `McpServer`
 * would refuse an off-schema answer by itself, and so keep it from being counted.
 */
export function toolServer(
  tools: Tools,
  describe: (error: unknown, tool: string) => string,
  instructions?: string,
): Server {
  const server = new Server({ name: 'runchart', version: '1' }, { capabilities: { tools: {} }, instructions });
  server.setRequestHandler('tools/list', () => ({
    tools: listTools(tools),
  }));
  server.setRequestHandler('tools/call', async ({ params: { name, arguments: given } }): Promise<CallToolResult> => {
    const tool = own(tools, name);
    try {
      if (!tool)
        throw new RunchartError('not-found', `There is no such tool. There are: ${Object.keys(tools).join(', ')}`);
      const result = await tool.call(parseArgument(tool.input, given ?? {}, 'arguments'));
      return {
        content: [{ type: 'text', text: textOfResult(result) }],
      };
    } catch (error) {
      return { isError: true, content: [{ type: 'text', text: describe(error, name) }] };
    }
  });
  return server;
}

/** Describes tools as MCP lists them. */
export function listTools(tools: Record<string, Omit<Tools[string], 'call'>>): ListedTool[] {
  return Object.entries(tools).map(([name, tool]) => {
    const { $schema, ...inputSchema } = tool.inputSchema ?? z.toJSONSchema(tool.input, { io: 'input' });
    return { name, description: tool.description, inputSchema: inputSchema as ListedTool['inputSchema'] };
  });
}

export function textOfResult(result: unknown): string {
  return typeof result === 'string' ? result : JSON.stringify(result ?? null);
}
