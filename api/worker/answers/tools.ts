// Lists and executes the plugins' tools for a worker's agents, since the plugins' tables are on the server.
import { z } from 'zod';
import { RunchartError } from '../../../machines/errors.ts';
import { type JsonObject, own } from '../../../machines/json.ts';
import type { Node } from '../../../runtime/node/node.ts';
import { parseArgument } from '../../library/parse-argument.ts';
import { describeError } from '../../mcp/server.ts';
import { listTools, textOfResult } from '../../mcp/tool-server.ts';
import { pluginTools } from '../../mcp/tools.ts';
import { agentServiceOf, programTask, requireJoined } from './access.ts';
import { method } from './method.ts';

type ToolReply = { text: string } | { error: string };

/** A tool need not bear repeating, so each reply is kept this long for a worker that did not receive it. */
const keepReplyMs = 120_000;
const repliesOfNodes = new WeakMap<Node, Map<string, Promise<ToolReply>>>();

export const toolMethods = {
  listTools: method(z.strictObject({}), async (_, __, node) =>
    listTools(pluginTools(agentServiceOf(node))).map(({ name, description = '', inputSchema }) => ({
      name,
      description,
      inputSchema: inputSchema as JsonObject,
    })),
  ),

  callTool: method(
    z.strictObject({ id: z.uuid(), requestId: z.uuid(), name: z.string(), input: z.looseObject({}) }),
    async ({ id, requestId, name, input }, call, node) => {
      const service = agentServiceOf(node);
      await requireJoined(node, call, (await programTask(node, call, id)).request.spaceId);
      const task = await service.require(call.workspace, id);
      return once(node, `${id} ${requestId}`, async () => {
        try {
          const tool = own(pluginTools(service), name);
          if (!tool) throw new RunchartError('not-found', 'The server has no such tool');
          return { text: textOfResult(await tool.call(parseArgument(tool.input, input, 'arguments'), task)) };
        } catch (error) {
          return { error: describeError(node.settings.logger, error, name) };
        }
      });
    },
  ),
};

function once(node: Node, key: string, work: () => Promise<ToolReply>): Promise<ToolReply> {
  const replies = repliesOfNodes.get(node) ?? new Map<string, Promise<ToolReply>>();
  repliesOfNodes.set(node, replies);
  const reply = replies.get(key) ?? work().finally(() => setTimeout(() => replies.delete(key), keepReplyMs).unref());
  replies.set(key, reply);
  return reply;
}
