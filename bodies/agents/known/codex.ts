import { z } from 'zod';
import { type KnownAgent, settingsIn } from './known-agent.ts';

/** Codex does all of these with its shell. */
const shellKinds = ['read', 'search', 'execute'] as const;

const failedThread = z.object({ codex: z.object({ threadStatus: z.object({ type: z.literal('systemError') }) }) });

export const codex: KnownAgent = {
  name: 'Codex',
  program: 'codex-acp',
  package: '@agentclientprotocol/codex-acp',
  apiHosts: ['api.openai.com', 'chatgpt.com', 'auth.openai.com'],
  baseUrlVariables: ['OPENAI_BASE_URL'],
  signInPaths: ['.codex/auth.json', '.codex/config.toml'],
  signIn: 'List CODEX_API_KEY in its harness\'s secrets, or run "codex login"',
  setUp({ folder, env, forbidden, forbiddenByStep, model, trustFolder }) {
    const lacking = shellKinds.filter((kind) => forbiddenByStep.includes(kind));
    if (lacking.length > 0 && lacking.length < shellKinds.length) {
      throw new Error(
        "cannot honour the step's tools, because Codex reads, searches and executes with one shell. Allow all three or none, or use mode: review",
      );
    }
    const own = settingsIn(env, 'CODEX_CONFIG');
    const config = {
      // By default it waits only a moment for its MCP servers, and then asks its model without their tools.
      mcp_optional_startup_grace_ms: 30_000,
      ...own,
      ...(model && { model }),
      ...(env.OPENAI_BASE_URL && { openai_base_url: env.OPENAI_BASE_URL }),
      ...(forbidden.includes('fetch') && { web_search: 'disabled' }),
      ...(lacking.length > 0 && { features: { ...own.features, shell_tool: false, view_image: false } }),
    };
    const hasKey = Boolean(env.CODEX_API_KEY || env.OPENAI_API_KEY);
    return {
      env: {
        CODEX_CONFIG: JSON.stringify(config),
        // It ignores a key until it is told to sign in with one.
        ...(hasKey && !env.DEFAULT_AUTH_REQUEST && { DEFAULT_AUTH_REQUEST: '{"methodId":"api-key"}' }),
      },
      session: trustFolder ? undefined : { cwd: `${folder}/.` },
      modeId: forbidden.length > 0 ? 'read-only' : env.INITIAL_AGENT_MODE || 'workspace-write',
    };
  },
  // Its calls to MCP servers have the kind `execute`.
  mcpServerOf: ({ _meta, title }) => (_meta?.is_mcp_tool_call ? title?.split(': ')[0] : undefined),
  // The error itself follows as an ordinary message.
  isFailure: ({ _meta }) => failedThread.safeParse(_meta).success,
  isNotice: (update) => update.sessionUpdate === 'agent_message_chunk' && !update.messageId,
};
