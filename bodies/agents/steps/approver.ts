import { z } from 'zod';
import { type Body, defineBody } from '../../../runtime/contract/body.ts';
import { gate, gateConfig } from '../../human/gate.ts';
import { dispatching } from '../dispatch.ts';
import type { AgentTaskService } from '../task-service.ts';
import { placeExtras, renderedTexts } from './config.ts';

const config = gateConfig.extend({ extras: z.object(placeExtras) });
type Config = z.infer<typeof config>;

/** Builds `human.gate`. An agent answers it if the step names one, and otherwise a person does. */
export function gateWithApprover(service: () => AgentTaskService): Body {
  const byAgent = dispatching<Config>(service, ({ config, render, stepId, template }) => {
    const prompt = render(config.prompt ?? '') || `Decide the step "${stepId}" of the pipeline "${template.id}".`;
    return { tasks: [{ agent: config.agentId ?? '', prompt }], approves: true };
  });
  return defineBody<Config>({
    ...gate,
    config,
    renders: renderedTexts,
    run: (ctx) => (ctx.config.agentId ? byAgent.run(ctx) : gate.run(ctx)),
    resume: byAgent.resume,
    resumes: ({ agentId }) => Boolean(agentId),
  });
}
