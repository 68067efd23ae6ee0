import { z } from 'zod';
import type { SpaceKey } from '../plugin-api.ts';
import { type AgentTool, defineTool, type ToolCaller } from '../plugin-api.ts';
import { type Findings, findingFields } from './findings.ts';

const id = z.string().describe("The finding's id");
const spaceOf = ({ workspace, spaceId }: ToolCaller): SpaceKey => ({ workspace, spaceId });

export function reviewTools(findings: Findings): Record<string, AgentTool> {
  return {
    add_review_node: defineTool({
      description: 'Files one finding of a code review. Call it once for each problem that you find.',
      input: findingFields,
      handle: (fields, caller) => findings.add(spaceOf(caller), { ...caller, author: caller.agentId }, fields),
    }),
    list_review_nodes: defineTool({
      description: 'Lists the open findings of this review, with their ids and authors.',
      input: z.object({}),
      handle: async (_, caller) => ({ findings: await findings.ofPass(spaceOf(caller), caller.runId) }),
    }),
    confirm_review_node: defineTool({
      description: "Seconds another reviewer's finding. Call it when you have checked that the finding is right.",
      input: z.object({ id }),
      handle: (input, caller) => findings.confirm(spaceOf(caller), input.id, caller.agentId),
    }),
    close_review_node: defineTool({
      description:
        'Takes a finding out of the verdict: dismissed if it is wrong or a duplicate, resolved if it is fixed.',
      input: z.object({ id, status: z.enum(['dismissed', 'resolved']) }),
      handle: (input, caller) => findings.setStatus(spaceOf(caller), input.id, input.status),
    }),
  };
}
