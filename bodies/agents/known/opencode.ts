import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { refusePaths } from './folder-settings.ts';
import { type KnownAgent, type Launch, namesOf, settingsIn, type ToolNames } from './known-agent.ts';

const permissions: ToolNames = {
  read: ['read'],
  search: ['glob', 'grep', 'list'],
  edit: ['edit'],
  execute: ['bash'],
  fetch: ['webfetch', 'websearch'],
  think: ['task'],
  other: ['*'],
};

/**
 * OpenCode tells only the tokens of a turn's last request. This plugin runs in its process, and sends those of every
 * request as an update, in the form that Qwen Code uses.
 */
const usagePlugin = `
export const reportUsage = async () => ({
  async event({ event }) {
    const { type, tokens, sessionID } = event.properties?.part ?? {};
    if (type !== 'step-finish') return;
    const inputTokens = tokens.input + tokens.cache.read + tokens.cache.write;
    const usage = { inputTokens, outputTokens: tokens.output + tokens.reasoning };
    const update = { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: '' }, _meta: { usage } };
    const message = { jsonrpc: '2.0', method: 'session/update', params: { sessionId: sessionID, update } };
    process.stdout.write(JSON.stringify(message) + '\\n');
  },
});`;

export const opencode: KnownAgent = {
  name: 'OpenCode',
  program: 'opencode',
  package: 'opencode-ai',
  // OpenCode works with many providers. Any but these must be listed in the sandbox's `network`.
  apiHosts: [
    'opencode.ai',
    'models.opencode.ai',
    'api.anthropic.com',
    'api.openai.com',
    'generativelanguage.googleapis.com',
  ],
  baseUrlVariables: ['ANTHROPIC_BASE_URL', 'OPENAI_BASE_URL'],
  signInPaths: [
    '.local/share/opencode/auth.json',
    '.config/opencode/config.json',
    '.config/opencode/opencode.json',
    '.config/opencode/opencode.jsonc',
  ],
  signIn: 'List its provider\'s key in its harness\'s secrets, or run "opencode auth login"',
  setUp({ folder, env, forbidden, model, trustFolder, writeFile }) {
    // The variable that turns a project's settings off does not keep all of these from running.
    if (!trustFolder) refusePaths(folder, ['.opencode', 'opencode.json', 'opencode.jsonc']);
    const own = settingsIn(env, 'OPENCODE_CONFIG_CONTENT');
    const permission = Object.fromEntries(namesOf(permissions, forbidden).map((name) => [name, 'ask']));
    const config = {
      ...own,
      ...(model && { model }),
      permission: { ...own.permission, ...permission },
      // The user's rules for one of OpenCode's agents win over those above.
      agent: { ...own.agent, build: { permission }, general: { permission } },
      plugin: [...Object.values(own.plugin ?? []), pathToFileURL(writeFile('usage.js', usagePlugin)).href],
      // Otherwise a denial ends the turn with no answer.
      experimental: { ...own.experimental, continue_loop_on_deny: true },
    };
    return {
      env: {
        OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
        // Before it loads any plugin it tries to install packages, which without a registry takes over a minute.
        npm_config_fetch_retries: env.npm_config_fetch_retries ?? '0',
        // Two that start together would both create its database, and one would crash.
        ...(!env.OPENCODE_DB && !hasDatabase(env) && { OPENCODE_DB: ':memory:' }),
        ...(!trustFolder && { OPENCODE_DISABLE_PROJECT_CONFIG: '1' }),
      },
    };
  },
};

function hasDatabase({ XDG_DATA_HOME, HOME = homedir() }: Launch['env']): boolean {
  return existsSync(join(XDG_DATA_HOME || join(HOME, '.local/share'), 'opencode/opencode.db'));
}
