import type { KnownAgent } from './known-agent.ts';

export const opencode: KnownAgent = {
  name: 'OpenCode',
  program: 'opencode',
  package: 'opencode-ai',
  // OpenCode works with many providers. Any but these must be listed in the sandbox's `network`.
  apiHosts: ['opencode.ai', 'models.dev', 'api.anthropic.com', 'api.openai.com', 'generativelanguage.googleapis.com'],
  baseUrlVariables: ['ANTHROPIC_BASE_URL', 'OPENAI_BASE_URL'],
  signInPaths: ['.local/share/opencode/auth.json', '.config/opencode/opencode.json', '.config/opencode/opencode.jsonc'],
};
