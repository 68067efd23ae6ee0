import { Hono } from 'hono';
import type { AgentTaskService } from '../../bodies/agents/task-service.ts';
import { authorize, taskTokens } from '../http/access.ts';
import { type Listener, listen } from '../http/listen.ts';
import { problemOf, problemResponse } from '../http/problem.ts';
import { serveMcp } from './server.ts';

/** Serves only MCP, for the agent programs that this engine starts. It accepts only the tokens of tasks. */
export function listenForAgents(service: AgentTaskService): Promise<Listener> {
  const app = new Hono()
    .all('/mcp', async (c) => serveMcp(c, service, await authorize(c, taskTokens(service))))
    .onError((error) => {
      const problem = problemOf(error);
      if (problem.code === 'internal') service.host.logger.error({ err: error }, "An agent's request failed");
      return problemResponse(problem);
    });
  return listen(app, '127.0.0.1', 0);
}
