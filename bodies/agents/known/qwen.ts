import type { KnownAgent } from './known-agent.ts';

export const qwen: KnownAgent = {
  name: 'Qwen Code',
  program: 'qwen',
  package: '@qwen-code/qwen-code',
  apiHosts: ['dashscope.aliyuncs.com', 'dashscope-intl.aliyuncs.com', 'chat.qwen.ai', 'portal.qwen.ai'],
  baseUrlVariables: ['OPENAI_BASE_URL', 'ANTHROPIC_BASE_URL'],
  signInPaths: ['.qwen/oauth_creds.json', '.qwen/settings.json'],
};
