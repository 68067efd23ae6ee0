import type { Body } from '../../runtime/contract/body.ts';
import type { AgentRunner } from './agent-runner.ts';
import { askWithApprover, gateWithApprover } from './steps/approver.ts';
import { forEach } from './steps/for-each.ts';
import { hasAgent } from './steps/has-agent.ts';
import { promptAgent } from './steps/prompt-agent.ts';
import { teamDispatch } from './steps/team-dispatch.ts';

/** Returns the bodies that use agents, by key. */
export function agentBodies(runner: () => AgentRunner): Record<string, Body> {
  return {
    'conversation.promptAgent': promptAgent(runner),
    'team.dispatch': teamDispatch(runner),
    'flow.forEach': forEach(runner),
    'human.gate': gateWithApprover(runner),
    'pipeline.ask': askWithApprover(runner),
    'conversation.hasAgent': hasAgent(runner),
  };
}
