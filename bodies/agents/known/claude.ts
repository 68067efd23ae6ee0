import type { KnownAgent } from './known-agent.ts';

export const claude: KnownAgent = {
  name: 'Claude Code',
  program: 'claude-agent-acp',
  package: '@agentclientprotocol/claude-agent-acp',
  apiHosts: ['api.anthropic.com', 'platform.claude.com', 'console.anthropic.com'],
  baseUrlVariables: ['ANTHROPIC_BASE_URL'],
  signInPaths: ['.claude/.credentials.json', '.claude/settings.json', '.claude.json'],
};
