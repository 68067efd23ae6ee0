import { z } from 'zod';
import { defineEvent } from '../contract/plugin.ts';

const gateFields = {
  run_id: z.string(),
  template_id: z.string(),
  parent_run_id: z.string().nullish(),
  step_id: z.string(),
  address: z.string().nullish(),
  url: z.string().nullish(),
};

export const gateOpened = defineEvent({
  data: z.object({ ...gateFields, prompt: z.string().nullish(), started_by: z.string().nullish() }),
});

export const gateAnswered = defineEvent({
  data: z.object({
    ...gateFields,
    decision: z.string().nullish(),
    answered_by: z.string().nullish(),
    approvers: z.array(z.string()).nullish(),
  }),
});
