import type { Agent, Team } from '../../bodies/agents/definitions.ts';
import type { McpServers } from '../../bodies/agents/mcp-servers.ts';
import { agentsPlugin } from '../../bodies/agents/plugin.ts';
import type { AgentTaskService } from '../../bodies/agents/task-service.ts';
import { definePlugin, type Plugin } from '../../runtime/contract/plugin.ts';
import type { Engine } from '../engine.ts';
import { loopbackServer } from '../mcp/loopback.ts';

/** The HTTP app is given only an engine, and looks up its task service here to serve task tokens and MCP. */
export const agentTaskServices = new WeakMap<Engine, AgentTaskService>();

/** Gives the agents' plugin what only `api/` has: the engine's options, and an MCP server that starts on first use. */
export function agentSetup(options: { agents: Agent[]; teams: Team[]; mcpServers: McpServers }): Plugin<undefined> {
  return definePlugin({
    name: 'agent-setup',
    requires: [agentsPlugin],
    open(host) {
      const service = host.servicesOf(agentsPlugin);
      service.agents.configured = options.agents;
      service.teams.configured = options.teams;
      service.mcpServers = options.mcpServers;
      const loopback = loopbackServer(host.logger, async (c) =>
        (await import('../mcp/server.ts')).serveTask(c, service),
      );
      service.mcpUrl = loopback.url;
      return { services: undefined, close: loopback.close };
    },
  });
}
