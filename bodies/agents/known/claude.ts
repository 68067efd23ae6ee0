import { type KnownAgent, namesOf, type ToolNames } from './known-agent.ts';

const tools: ToolNames = {
  read: ['Read'],
  search: ['Grep', 'Glob'],
  edit: ['Edit', 'Write', 'NotebookEdit'],
  execute: ['Bash'],
  fetch: ['WebFetch', 'WebSearch'],
  think: ['Agent', 'Task'],
  other: ['Skill'],
};

/** These change the checkout or run commands, but are announced with the kind `other`. */
const unclassifiedTools = ['EnterWorktree', 'ExitWorktree', 'NotebookEdit', 'Monitor'];

export const claude: KnownAgent = {
  name: 'Claude Code',
  program: 'claude-agent-acp',
  package: '@agentclientprotocol/claude-agent-acp',
  apiHosts: ['api.anthropic.com', 'platform.claude.com', 'console.anthropic.com'],
  baseUrlVariables: ['ANTHROPIC_BASE_URL'],
  signInPaths: ['.claude/.credentials.json', '.claude/settings.json', '.claude.json'],
  signIn: 'List ANTHROPIC_API_KEY in its harness\'s secrets, or run "claude" and sign in',
  setUp({ forbidden, model, trustFolder }) {
    const options = {
      // The other sources are files in the checkout, whose hooks would run with our credentials.
      ...(!trustFolder && { settingSources: ['user'] }),
      // A rule to ask wins over the user's rules that allow.
      settings: { permissions: { ask: namesOf(tools, forbidden) } },
      disallowedTools: forbidden.includes('edit') || forbidden.includes('execute') ? unclassifiedTools : [],
      // Nobody reads a suggestion for the next prompt, and each costs a request.
      promptSuggestions: false,
    };
    return {
      env: model ? { ANTHROPIC_MODEL: model } : undefined,
      session: { _meta: { claudeCode: { options } } },
      // It starts in the mode `auto`, in which it edits without asking.
      modeId: 'default',
    };
  },
};
