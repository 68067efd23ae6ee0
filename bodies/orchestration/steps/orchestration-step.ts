import { validate as isUuid } from 'uuid';
import { z } from 'zod';
import type { BodyContext, BodyFunction, Json } from '../../plugin-api.ts';
import { asText, RunchartError, readValue, StepResult, someText } from '../../plugin-api.ts';
import type { Orchestrations } from '../orchestrations.ts';
import type { Progress } from '../progress.ts';
import { outputKeyOf } from '../proposal.ts';
import { spaceKey } from '../template.ts';

export const subTicketKey = z.string().min(1).describe("The sub-ticket's key.");

/** Builds a body's `run`, which is one transaction on the orchestration that `orchestration_id` names. */
export function orchestrating<Config>(
  orchestrations: () => Orchestrations,
  work: (ctx: BodyContext<Config>, progress: Progress) => Promise<StepResult>,
): BodyFunction<Config> {
  return async (ctx) => {
    const id = readValue(ctx, 'orchestration_id', someText);
    const spaceId = [spaceKey, 'pipeline_space_id'].map((key) => asText(ctx.read(key))).find(isUuid);
    try {
      return await orchestrations().change(ctx.workspaceId, id, async (progress) => {
        await progress.admit(ctx.runId, spaceId);
        return work(ctx, progress);
      });
    } catch (error) {
      // A retry would be refused for the same reason.
      if (!(error instanceof RunchartError && ['not-found', 'invalid-input', 'conflict'].includes(error.code)))
        throw error;
      return StepResult.failed(error.message, { retry: false });
    }
  };
}

/** Returns a sub-ticket's result. Null and empty text count as no result. */
export function resultOf(ctx: BodyContext, key: string): Json | undefined {
  const result = ctx.read(outputKeyOf(key));
  return result === null || result === '' ? undefined : result;
}
