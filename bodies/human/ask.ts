import { z } from 'zod';
import { markdownTextsOf } from '../../machines/template/approval.ts';
import { routesOfAsk } from '../../machines/template/ask.ts';
import { defineBody } from '../../runtime/contract/body.ts';
import { StepResult } from '../../runtime/contract/step-result.ts';
import { gate } from './gate.ts';

export const askConfig = z.object({ ask: z.string().describe('The question to ask.'), extras: z.object({}) });

/** This body only asks. The engine turns the decision into a route, because that depends on the edges out of the step. */
export const ask = defineBody({
  description: 'Waits for a decision, and takes it as its route. A rejection that no edge takes fails the step.',
  config: askConfig,
  renders: (config) => [config.ask, ...markdownTextsOf(config)],
  routes: routesOfAsk,
  outputSchema: gate.outputSchema,
  asksForAnswer: true,
  run: ({ config, render }) => StepResult.suspendUntilAnswer({ prompt: render(config.ask) }),
});
