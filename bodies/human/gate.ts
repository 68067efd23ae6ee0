import { z } from 'zod';
import { markdownTextsOf } from '../../machines/template/approval.ts';
import { gateFieldsSchema } from '../../machines/template/schema.ts';
import { defineBody } from '../../runtime/contract/body.ts';
import { StepResult } from '../../runtime/contract/step-result.ts';

export const gateConfig = z.object({
  prompt: z.string().nullish().describe('The question to ask.'),
  agentId: z.string().nullish().describe('The agent that answers. Without one, a person does.'),
  extras: gateFieldsSchema,
});

/** This is the gate that a person answers. The agents' plugin extends it so that the agent in `agentId` can answer. */
export const gate = defineBody({
  description: 'Waits until someone submits an answer. A rejection completes the step too; a router acts on it.',
  config: gateConfig,
  renders: ({ prompt, extras }) => [...(prompt ? [prompt] : []), ...markdownTextsOf(extras)],
  outputKey: 'approval_decision',
  outputSchema: {
    type: 'object',
    properties: { decision: { type: 'string', enum: ['approved', 'rejected'] }, reason: { type: 'string' } },
    required: ['decision'],
  },
  asksForAnswer: true,
  run: ({ config: { prompt }, render }) => StepResult.suspendUntilAnswer(prompt ? { prompt: render(prompt) } : {}),
});
