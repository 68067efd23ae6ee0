import type { KnownAgent } from './known-agent.ts';

export const codex: KnownAgent = {
  name: 'Codex',
  program: 'codex-acp',
  package: '@agentclientprotocol/codex-acp',
  apiHosts: ['api.openai.com', 'chatgpt.com', 'auth.openai.com'],
  baseUrlVariables: ['OPENAI_BASE_URL'],
  signInPaths: ['.codex/auth.json', '.codex/config.toml'],
};
