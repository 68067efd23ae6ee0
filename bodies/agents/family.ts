import type { Family } from '../../runtime/contract/family.ts';
import { Desk } from './desk.ts';
import { gateWithApprover } from './steps/approver.ts';
import { forEach } from './steps/for-each.ts';
import { promptAgent } from './steps/prompt-agent.ts';
import { teamDispatch } from './steps/team-dispatch.ts';

export const agentFamily: Family<Desk> = {
  bodies: (desk) => ({
    'conversation.promptAgent': promptAgent(desk),
    'team.dispatch': teamDispatch(desk),
    'flow.forEach': forEach(desk),
    'human.gate': gateWithApprover(desk),
  }),
  open: (host) => ({ services: new Desk(host) }),
};
