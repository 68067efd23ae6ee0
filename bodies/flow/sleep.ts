import { z } from 'zod';
import { duration } from '../../machines/template/duration.ts';
import { defineBody } from '../../runtime/contract/body.ts';
import { StepResult } from '../../runtime/contract/step-result.ts';

/** A sleep may last up to a century. */
const maxDurationMs = 100 * 365.25 * 24 * 60 * 60 * 1000;

export const sleep = defineBody({
  description: 'Waits for a length of time.',
  config: z.object({
    extras: z.object({
      durationMs: duration(z.number().min(0).max(maxDurationMs)).describe(
        'How long to wait: milliseconds, or a text such as 90s.',
      ),
    }),
  }),
  waits: true,
  run: (ctx) => StepResult.suspendUntil(Math.ceil(ctx.now() + ctx.config.extras.durationMs)),
});
