import { z } from 'zod';
import { type Body, defineBody } from '../../runtime/contract/body.ts';
import { StepResult } from '../../runtime/contract/step-result.ts';
import { readValue, someText } from '../step-values.ts';
import type { SpaceServices } from './services.ts';

export const postSpace = (services: () => SpaceServices): Body =>
  defineBody({
    description: 'Posts a message in a space, once.',
    config: z.object({ extras: z.object({}) }),
    reads: ['space_id', 'content'],
    writes: ['posted_space_id', 'posted_at'],
    async run(ctx) {
      const spaceId = readValue(ctx, 'space_id', someText);
      const message = await services().spaces.postAsStep(ctx, spaceId, readValue(ctx, 'content', someText));
      return StepResult.ok({ mutatedState: { posted_space_id: spaceId, posted_at: message.createdAt.toISOString() } });
    },
  });
