import { refusePaths, refuseUnsafeSettings } from './folder-settings.ts';
import { type KnownAgent, namesOf, type ToolNames } from './known-agent.ts';

const tools: ToolNames = {
  read: ['read_file'],
  search: ['grep_search', 'glob', 'list_directory'],
  edit: ['edit', 'write_file', 'notebook_edit'],
  execute: ['run_shell_command', 'monitor'],
  fetch: ['web_fetch'],
  other: ['agent', 'skill'],
};

export const qwen: KnownAgent = {
  name: 'Qwen Code',
  program: 'qwen',
  package: '@qwen-code/qwen-code',
  apiHosts: [
    'dashscope.aliyuncs.com',
    'dashscope-intl.aliyuncs.com',
    'dashscope-us.aliyuncs.com',
    'cn-hongkong.dashscope.aliyuncs.com',
    'coding.dashscope.aliyuncs.com',
    'coding-intl.dashscope.aliyuncs.com',
    'token-plan.cn-beijing.maas.aliyuncs.com',
    'token-plan.ap-southeast-1.maas.aliyuncs.com',
    'chat.qwen.ai',
    'portal.qwen.ai',
  ],
  baseUrlVariables: ['OPENAI_BASE_URL', 'ANTHROPIC_BASE_URL'],
  signInPaths: ['.qwen/oauth_creds.json', '.qwen/settings.json'],
  signIn:
    'List OPENAI_API_KEY in its harness\'s secrets and set OPENAI_BASE_URL and OPENAI_MODEL, or run "qwen" and sign in',
  setUp({ folder, forbidden, model, trustFolder, writeFile }) {
    if (!trustFolder) {
      refuseUnsafeSettings(folder, '.qwen');
      refusePaths(folder, ['.mcp.json']);
    }
    const settings = {
      // Nobody reads a suggestion for the next prompt, and each costs a request.
      ui: { enableFollowupSuggestions: false },
      permissions: { ask: namesOf(tools, forbidden) },
    };
    const trust = { [folder]: 'TRUST_FOLDER' };
    return {
      args: model ? [`--model=${model}`] : [],
      env: {
        QWEN_CODE_SYSTEM_DEFAULTS_PATH: writeFile('settings.json', JSON.stringify(settings)),
        QWEN_CODE_TRUSTED_FOLDERS_PATH: writeFile('trusted-folders.json', JSON.stringify(trust)),
      },
      modeId: 'default',
      // It fails to connect to our server over HTTP.
      needsRelay: true,
    };
  },
  mcpServerOf: ({ _meta }) => /^mcp__([a-z\d-]+)__/i.exec(String(_meta?.toolName))?.[1],
};
