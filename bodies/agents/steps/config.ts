import { z } from 'zod';

export const agentId = z.string().min(1).describe('An agent\'s id, or "role:<name>".');
export const prompt = z.string().describe('What the agent is asked.');

/** The extras with which an agent step finds its place. */
export const placeExtras = {
  spaceId: z.string().nullish().describe("The space to work in. Default: pipeline_space_id, else the run's folder."),
  conversationTitle: z.string().nullish().describe('The thread of that space which keeps the prompt and the reply.'),
};

interface PromptConfig {
  prompt?: string | null;
  extras: { spaceId?: string | null; conversationTitle?: string | null };
}

export function renderedTexts({ prompt, extras }: PromptConfig): string[] {
  return [prompt, extras.spaceId, extras.conversationTitle].filter((text) => typeof text === 'string');
}
