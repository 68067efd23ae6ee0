import type { Agent, Team } from '../../bodies/agents/definitions.ts';
import type { Desk } from '../../bodies/agents/desk.ts';
import { agentFamily } from '../../bodies/agents/family.ts';
import type { Family } from '../../runtime/contract/family.ts';
import type { Engine } from '../engine.ts';
import type { Listener } from '../http/listen.ts';

/** Task tokens and MCP are served by the HTTP app, which is given only an engine. They are no part of its interface. */
export const desks = new WeakMap<Engine, Desk>();

/** Gives the agents' family what only `api/` has: the engine's options, and an MCP server that starts on first use. */
export function agentSetup(options: { agents: Agent[]; teams: Team[] }): Family<undefined> {
  return {
    open(host) {
      const desk = host.servicesOf(agentFamily);
      desk.agents.configured = options.agents;
      desk.teams.configured = options.teams;
      let listening: Promise<Listener> | undefined;
      desk.mcpUrl = async () => {
        listening ??= import('../mcp/loopback.ts').then(({ listenForAgents }) => listenForAgents(desk));
        try {
          return `${(await listening).url}/mcp`;
        } catch (error) {
          listening = undefined;
          throw error;
        }
      };
      return { services: undefined, close: async () => (await listening)?.close() };
    },
  };
}
