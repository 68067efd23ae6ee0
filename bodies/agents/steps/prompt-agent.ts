import { z } from 'zod';
import { type Body, defineBody } from '../../../runtime/contract/body.ts';
import { dispatching } from '../dispatch.ts';
import type { AgentTaskService } from '../task-service.ts';
import { agentId, placeExtras, prompt, renderedTexts } from './config.ts';

const config = z.object({ agentId, prompt, extras: z.object(placeExtras) });

export const promptAgent = (service: () => AgentTaskService): Body =>
  defineBody<z.infer<typeof config>>({
    description: "Gives a prompt to an agent. Its answer is the step's output.",
    config,
    renders: renderedTexts,
    runsAgents: true,
    ...dispatching(service, (ctx) => ({
      tasks: [{ agent: ctx.config.agentId, prompt: ctx.render(ctx.config.prompt) }],
    })),
  });
