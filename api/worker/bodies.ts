import { mkdir } from 'node:fs/promises';
import type { Logger } from 'pino';
import { AgentRunner } from '../../bodies/agents/agent-runner.ts';
import { agentBodies } from '../../bodies/agents/bodies.ts';
import type { Agent, Team } from '../../bodies/agents/definitions.ts';
import type { McpServers } from '../../bodies/agents/mcp-servers.ts';
import { workerDefinitions } from '../../bodies/agents/roster.ts';
import { condition } from '../../bodies/flow/condition.ts';
import { request } from '../../bodies/http/request.ts';
import { BuiltInBodyKeys } from '../../bodies/keys.ts';
import { recoverSandboxes } from '../../bodies/sandbox/private-folder.ts';
import { bashScript } from '../../bodies/shell/bash-script.ts';
import { run } from '../../bodies/shell/run.ts';
import { checkout } from '../../bodies/spaces/checkout/body.ts';
import type { CheckoutHost } from '../../bodies/spaces/checkout/host.ts';
import { RunCheckouts } from '../../bodies/spaces/checkout/run-checkouts.ts';
import { Folders } from '../../bodies/spaces/folders.ts';
import type { Limits } from '../../machines/limits.ts';
import type { Body } from '../../runtime/contract/body.ts';
import type { SecretSource } from '../../runtime/contract/secrets.ts';
import { typedAsk } from './ask.ts';
import { FolderSweeper } from './folder-sweeper.ts';
import { WorkerMcpServer } from './mcp-server.ts';
import { RemoteTaskStore } from './remote-task-store.ts';
import type { ServerLink } from './server-link.ts';

export type { ServerLink };

export interface WorkerBodyOptions {
  /** The worker's folder, as an absolute path. No engine and no other worker may use it. */
  home: string;
  logger: Logger;
  limits: Limits;
  secret: SecretSource;
  agents: readonly Agent[];
  teams: readonly Team[];
  mcpServers: McpServers;
  server: ServerLink;
}

export interface WorkerBodies {
  bodies: Map<string, Body>;
  /** Call it once the bodies have stopped. */
  close(): Promise<void>;
}

/** Gives the built-in bodies that can execute on a worker. Those that need the database ask the server. */
export async function openWorkerBodies(options: WorkerBodyOptions): Promise<WorkerBodies> {
  await mkdir(options.home, { recursive: true, mode: 0o700 });
  await recoverSandboxes(options.home);
  const checkouts = openCheckouts(options);
  const agents = openAgents(options);
  return {
    bodies: new Map([
      [BuiltInBodyKeys.run, run],
      [BuiltInBodyKeys.bashScript, bashScript],
      [BuiltInBodyKeys.condition, condition],
      [BuiltInBodyKeys.httpRequest, request],
      ...checkouts.bodies,
      ...agents.bodies,
    ]),
    close: async () => void (await Promise.all([checkouts.close(), agents.close()])),
  };
}

function openCheckouts({ home, logger, secret, server }: WorkerBodyOptions): WorkerBodies {
  const ask = typedAsk(server);
  const closing = new AbortController();
  const folders = new Folders(home);
  const host: CheckoutHost = { home, logger, secret, now: Date.now, endOfRun: ({ id }) => server.endOfRun(id) };
  const runCheckouts = new RunCheckouts(host, folders, closing.signal);
  const sweeper = new FolderSweeper({ home, logger, server, folders, runCheckouts });
  sweeper.start();
  const body = checkout(() => ({
    runCheckouts,
    async findRepo(ctx, name) {
      const repo = await ask(ctx, 'findRepo', { name });
      if (repo.url !== null) return { ...repo, workspace: ctx.workspaceId, path: null };
      const problem = `The repository "${repo.id}" has only a path on the server, which a worker cannot reach`;
      return { refusal: `${problem}. Register it with a url, or run this step without runsOn` };
    },
  }));
  return {
    bodies: new Map([[BuiltInBodyKeys.checkout, body]]),
    async close() {
      await sweeper.stop();
      closing.abort();
    },
  };
}

function openAgents({ logger, limits, agents, teams, mcpServers, server }: WorkerBodyOptions): WorkerBodies {
  const ask = typedAsk(server);
  const runner = new AgentRunner({
    store: new RemoteTaskStore(ask),
    agents: workerDefinitions(agents, 'agent'),
    teams: workerDefinitions(teams, 'team'),
    limits,
  });
  const mcp = new WorkerMcpServer(runner, ask, logger);
  runner.mcpServers = mcpServers;
  runner.mcpUrl = (task) => mcp.urlFor(task);
  return { bodies: new Map(Object.entries(agentBodies(() => runner))), close: () => mcp.close() };
}
