import { definePlugin, type Need } from '../../runtime/contract/plugin.ts';
import { spacesPlugin } from '../spaces/plugin.ts';
import { findAgent, noAgent } from './roster.ts';
import { askWithApprover, gateWithApprover } from './steps/approver.ts';
import { forEach } from './steps/for-each.ts';
import { hasAgent } from './steps/has-agent.ts';
import { promptAgent } from './steps/prompt-agent.ts';
import { teamDispatch } from './steps/team-dispatch.ts';
import { AgentTaskService } from './task-service.ts';

export const agentsPlugin = definePlugin<AgentTaskService>({
  name: 'agents',
  requires: [spacesPlugin],
  bodies: (service) => ({
    'conversation.promptAgent': promptAgent(service),
    'team.dispatch': teamDispatch(service),
    'flow.forEach': forEach(service),
    'human.gate': gateWithApprover(service),
    'pipeline.ask': askWithApprover(service),
    'conversation.hasAgent': hasAgent(service),
  }),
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
