import { z } from 'zod';
import { type Body, defineBody } from '../../../runtime/contract/body.ts';
import { StepResult } from '../../../runtime/contract/step-result.ts';
import type { AgentRunner } from '../agent-runner.ts';
import { findAgent } from '../roster.ts';
import { agentId } from './config.ts';

export const hasAgent = (runner: () => AgentRunner): Body =>
  defineBody({
    description: 'Routes by whether the workspace has this agent, or one for this role.',
    staysOnNode: false,
    config: z.object({ agentId, extras: z.object({}) }),
    routes: ['true', 'false'],
    supportsDryRun: true,
    async run({ workspaceId, config }) {
      const agent = findAgent(await runner().agents.list(workspaceId), config.agentId);
      return StepResult.route(String(agent !== undefined));
    },
  });
