import { z } from 'zod';
import { markdownTextsOf } from '../../../machines/template/approval.ts';
import { type Body, defineBody } from '../../../runtime/contract/body.ts';
import { ask, askConfig } from '../../human/ask.ts';
import { gate, gateConfig } from '../../human/gate.ts';
import type { AgentRunner } from '../agent-runner.ts';
import { dispatching } from '../dispatch.ts';
import { placeExtras, renderedTexts } from './config.ts';

const config = gateConfig.extend({ extras: gateConfig.shape.extras.extend(placeExtras) });
type Config = z.infer<typeof config>;

/** Builds `human.gate`. An agent answers it if the step names one, and otherwise a person does. */
export function gateWithApprover(runner: () => AgentRunner): Body {
  const byAgent = dispatching<Config>(runner, ({ config, render, stepId, template }) => {
    const prompt = render(config.prompt ?? '') || `Decide the step "${stepId}" of the pipeline "${template.id}".`;
    return { tasks: [{ agent: config.agentId ?? '', prompt }], approves: true };
  });
  return defineBody<Config>({
    ...gate,
    config,
    renders: (step) => [...renderedTexts(step), ...markdownTextsOf(step.extras)],
    run: (ctx) => (ctx.config.agentId ? byAgent.run(ctx) : gate.run(ctx)),
    resume: byAgent.resume,
    resumes: ({ agentId }) => Boolean(agentId),
    staysOnNode: ({ agentId }) => !agentId,
  });
}

const askWithAgent = askConfig.extend({ agentId: gateConfig.shape.agentId, extras: z.object(placeExtras) });

/** Builds `pipeline.ask` in the same way. The engine routes by the decision, whoever has made it. */
export function askWithApprover(runner: () => AgentRunner): Body {
  const byAgent = dispatching<z.infer<typeof askWithAgent>>(runner, ({ config, render }) => ({
    tasks: [{ agent: config.agentId ?? '', prompt: render(config.ask) }],
    approves: true,
  }));
  return defineBody<z.infer<typeof askWithAgent>>({
    ...ask,
    config: askWithAgent,
    renders: (step) =>
      step.agentId ? renderedTexts({ ...step, prompt: step.ask }) : [step.ask, ...markdownTextsOf(step)],
    run: (ctx) => (ctx.config.agentId ? byAgent.run(ctx) : ask.run(ctx)),
    resume: byAgent.resume,
    resumes: ({ agentId }) => Boolean(agentId),
    staysOnNode: ({ agentId }) => !agentId,
  });
}
