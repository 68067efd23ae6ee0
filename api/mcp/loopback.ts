import type { Context } from 'hono';
import type { Logger } from 'pino';
import type { Listener } from '../http/listen.ts';

type Serve = (c: Context) => Promise<Response>;

export interface LoopbackServer {
  /** Returns the MCP server's address, and starts the server on first use. */
  url(): Promise<string>;
  close(): Promise<void>;
}

/** Serves only MCP, for the agent programs that this process starts. */
export function loopbackServer(logger: Logger, serve: Serve): LoopbackServer {
  let listening: Promise<Listener> | undefined;
  return {
    async url() {
      listening ??= start(logger, serve);
      try {
        return `${(await listening).url}/mcp`;
      } catch (error) {
        listening = undefined;
        throw error;
      }
    },
    close: async () => (await listening)?.close(),
  };
}

/** The HTTP modules are loaded here, so that a run without agents does not pay for them. */
async function start(logger: Logger, serve: Serve): Promise<Listener> {
  const [{ Hono }, { listen }, { problemOf, problemResponse }] = await Promise.all([
    import('hono'),
    import('../http/listen.ts'),
    import('../http/problem.ts'),
  ]);
  const app = new Hono().all('/mcp', serve).onError((error) => {
    const problem = problemOf(error);
    if (problem.code === 'internal') logger.error({ err: error }, "An agent's request failed");
    return problemResponse(problem);
  });
  return listen(app, '127.0.0.1', 0);
}
