import { z } from 'zod';
import { refuseUnsafeSettings } from './folder-settings.ts';
import { type KnownAgent, namesOf, type ToolNames } from './known-agent.ts';

const tools: ToolNames = {
  read: ['read_file', 'read_many_files'],
  search: ['glob', 'grep_search', 'list_directory', 'google_web_search'],
  edit: ['write_file', 'replace'],
  execute: ['run_shell_command'],
  fetch: ['web_fetch'],
  think: ['invoke_agent'],
};

const mcpCall = z.object({ 'gemini-cli': z.object({ mcp: z.object({ server_name: z.string() }) }) });

export const gemini: KnownAgent = {
  name: 'Gemini CLI',
  program: 'gemini',
  package: '@google/gemini-cli',
  apiHosts: ['generativelanguage.googleapis.com', 'cloudcode-pa.googleapis.com', 'oauth2.googleapis.com'],
  baseUrlVariables: ['GOOGLE_GEMINI_BASE_URL', 'GOOGLE_VERTEX_BASE_URL'],
  signInPaths: ['.gemini/oauth_creds.json', '.gemini/google_accounts.json', '.gemini/settings.json'],
  signIn: 'List GEMINI_API_KEY in its harness\'s secrets, or run "gemini" and sign in',
  setUp({ folder, forbidden, model, trustFolder, writeFile }) {
    if (!trustFolder) refuseUnsafeSettings(folder, '.gemini');
    const rules = namesOf(tools, forbidden).map(
      (name) => `[[rule]]\ntoolName = "${name}"\ndecision = "ask_user"\npriority = 999\n`,
    );
    return {
      args: rules.length > 0 ? ['--admin-policy', writeFile('policy.toml', rules.join(''))] : [],
      // It connects to no MCP server in a folder that it does not trust.
      env: { GEMINI_CLI_TRUST_WORKSPACE: 'true', ...(model && { GEMINI_MODEL: model }) },
      modeId: 'default',
    };
  },
  mcpServerOf: ({ _meta }) => mcpCall.safeParse(_meta).data?.['gemini-cli'].mcp.server_name,
};
