import { z } from 'zod';

export const providers = ['anthropic', 'openai', 'google', 'openai-compatible'] as const;

/** These are the fields of a `model` harness, besides the `secrets` and `idleTimeoutMs` that every harness has. */
export const modelFields = {
  provider: z.enum(providers).describe('Whose API format to speak.'),
  model: z.string().min(1).describe("The model's name at that provider. A step's own `model` replaces it."),
  baseUrl: z
    .url({ protocol: /^https?$/ })
    .optional()
    .describe("The API's address, up to and including its version. Only openai-compatible needs one."),
  maxOutputTokens: z.int().min(1).optional().describe("The longest reply. Default: the provider's own."),
};

export type ModelSettings = z.output<z.ZodObject<typeof modelFields>> & { secrets?: string[] };

/** Returns what is missing from a harness whose fields are each valid, if anything. */
export function modelProblem({ provider, baseUrl, secrets = [] }: ModelSettings): string | undefined {
  if (provider === 'openai-compatible') return baseUrl ? undefined : 'The provider openai-compatible needs a baseUrl';
  return secrets.length > 0 ? undefined : `The provider ${provider} needs a key. List its variable under secrets`;
}
