// Makes the AI SDK's client for a harness. Each provider's package is loaded when it is first used.
import { type LanguageModel, type LanguageModelMiddleware, wrapLanguageModel } from 'ai';
import { fetchThroughProxy } from '../../http/transport.ts';
import type { ModelSettings } from './settings.ts';

/** The SDK would otherwise take an address from the environment, and send the key to a host that the harness does not name. */
const defaultUrls = {
  anthropic: 'https://api.anthropic.com/v1',
  openai: 'https://api.openai.com/v1',
  google: 'https://generativelanguage.googleapis.com/v1beta',
  'openai-compatible': '',
};

/** The SDK prints a provider's warnings on the console, where they would break the JSON that a command writes. */
const withoutWarnings: LanguageModelMiddleware = {
  specificationVersion: 'v3',
  async wrapStream({ doStream }) {
    const { stream, ...rest } = await doStream();
    const quiet = new TransformStream({
      transform: (part, output) => output.enqueue(part.type === 'stream-start' ? { ...part, warnings: [] } : part),
    });
    return { ...rest, stream: stream.pipeThrough(quiet) };
  },
};

export async function openModel(settings: ModelSettings, apiKey: string | undefined): Promise<LanguageModel> {
  return wrapLanguageModel({ model: await providerModel(settings, apiKey), middleware: withoutWarnings });
}

async function providerModel(
  { provider, baseUrl, model }: ModelSettings,
  apiKey: string | undefined,
): Promise<Parameters<typeof wrapLanguageModel>[0]['model']> {
  const options = { baseURL: baseUrl ?? defaultUrls[provider], apiKey, fetch: fetchThroughProxy };
  switch (provider) {
    case 'anthropic':
      return (await import('@ai-sdk/anthropic')).createAnthropic(options)(model);
    case 'openai':
      return (await import('@ai-sdk/openai')).createOpenAI(options)(model);
    case 'google':
      return (await import('@ai-sdk/google')).createGoogleGenerativeAI(options)(model);
    case 'openai-compatible': {
      const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
      return createOpenAICompatible({
        ...options,
        name: 'compatible',
        includeUsage: true,
        supportsStructuredOutputs: true,
      })(model);
    }
  }
}

/** OpenAI's strict mode refuses most schemas that people write. The answer is checked against the schema here instead. */
export const providerOptions = {
  openai: { strictJsonSchema: false, store: false },
  compatible: { strictJsonSchema: false },
};
