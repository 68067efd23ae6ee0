import { z } from 'zod';
import { defineBody } from '../../runtime/contract/body.ts';
import { StepResult } from '../../runtime/contract/step-result.ts';

export const trigger = defineBody({
  description: 'Marks where a run enters, and does nothing.',
  config: z.object({ extras: z.object({}) }),
  supportsDryRun: true,
  run: () => StepResult.ok(),
});
