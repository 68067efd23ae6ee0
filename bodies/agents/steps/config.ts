import { z } from 'zod';

export const agentId = z.string().min(1).describe('An agent\'s id, or "role:<name>".');
export const prompt = z.string().describe('What the agent is asked.');

/** These extras choose the space and the thread in which an agent step works. */
export const placeExtras = {
  spaceId: z.string().nullish().describe("The space to work in. Default: pipeline_space_id, else the run's folder."),
  conversationTitle: z.string().nullish().describe('The thread of that space which keeps the prompt and the reply.'),
  cwd: z.string().nullish().describe("Where it works if it has no space. Default: the template's cwd."),
};

interface PromptConfig {
  prompt?: string | null;
  model?: string;
  cwd?: string;
  env?: Record<string, string>;
  extras: { spaceId?: string | null; conversationTitle?: string | null; cwd?: string | null };
}

export function renderedTexts({ prompt, model, cwd, env = {}, extras }: PromptConfig): string[] {
  const texts = [prompt, model, extras.spaceId, extras.conversationTitle, extras.cwd ?? cwd, ...Object.values(env)];
  return texts.filter((text) => typeof text === 'string');
}
