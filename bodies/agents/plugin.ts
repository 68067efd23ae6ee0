import { definePlugin, type Need } from '../../runtime/contract/plugin.ts';
import { spacesPlugin } from '../spaces/plugin.ts';
import { agentBodies } from './bodies.ts';
import { findAgent, noAgent } from './roster.ts';
import { AgentTaskService } from './task-service.ts';

export const agentsPlugin = definePlugin<AgentTaskService>({
  name: 'agents',
  requires: [spacesPlugin],
  bodies: agentBodies,
  needs(service) {
    const itsAgent: Need = async (workspace, { agentId }) => {
      const agents = await service().agents.list(workspace);
      return agentId && !findAgent(agents, agentId) ? noAgent(agents, agentId).message : undefined;
    };
    return {
      'conversation.promptAgent': itsAgent,
      'flow.forEach': itsAgent,
      'human.gate': itsAgent,
      'pipeline.ask': itsAgent,
    };
  },
  open: (host) => ({ services: new AgentTaskService(host) }),
});
