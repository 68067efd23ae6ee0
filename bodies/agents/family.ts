import type { Family, Need } from '../../runtime/contract/family.ts';
import { Desk } from './desk.ts';
import { findAgent, noAgent } from './roster.ts';
import { gateWithApprover } from './steps/approver.ts';
import { forEach } from './steps/for-each.ts';
import { hasAgent } from './steps/has-agent.ts';
import { promptAgent } from './steps/prompt-agent.ts';
import { teamDispatch } from './steps/team-dispatch.ts';

export const agentFamily: Family<Desk> = {
  bodies: (desk) => ({
    'conversation.promptAgent': promptAgent(desk),
    'team.dispatch': teamDispatch(desk),
    'flow.forEach': forEach(desk),
    'human.gate': gateWithApprover(desk),
    'conversation.hasAgent': hasAgent(desk),
  }),
  needs(desk) {
    const itsAgent: Need = async (workspace, { agentId }) => {
      const agents = await desk().agents.list(workspace);
      return agentId && !findAgent(agents, agentId) ? noAgent(agents, agentId).message : undefined;
    };
    return { 'conversation.promptAgent': itsAgent, 'flow.forEach': itsAgent, 'human.gate': itsAgent };
  },
  open: (host) => ({ services: new Desk(host) }),
};
