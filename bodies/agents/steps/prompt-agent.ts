import { z } from 'zod';
import { type Body, defineBody } from '../../../runtime/contract/body.ts';
import type { AgentRunner } from '../agent-runner.ts';
import { dispatching } from '../dispatch.ts';
import { agentId, placeExtras, prompt, renderedTexts } from './config.ts';

const config = z.object({ agentId, prompt, extras: z.object(placeExtras) });

export const promptAgent = (runner: () => AgentRunner): Body =>
  defineBody<z.infer<typeof config>>({
    description: "Gives a prompt to an agent. Its answer is the step's output.",
    staysOnNode: false,
    config,
    renders: renderedTexts,
    runsAgents: true,
    ...dispatching(runner, (ctx) => ({
      tasks: [{ agent: ctx.config.agentId, prompt: ctx.render(ctx.config.prompt) }],
    })),
  });
