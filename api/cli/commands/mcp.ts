import { once } from 'node:events';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { messageOf } from '../../../machines/errors.ts';
import { authoringInstructions, authoringTools } from '../../mcp/authoring.ts';
import { toolServer } from '../../mcp/tool-server.ts';
import { type Connection, connected } from '../connection/connection.ts';
import { ExitCode } from '../exit.ts';
import type { Invocation } from '../invocation.ts';
import { loadProjectTemplates } from '../project/load-once.ts';
import { offlineOptions } from '../project/offline.ts';

/** Serves MCP on stdin and stdout until the client goes away. The database is opened only when a tool first needs it. */
export async function mcp(invocation: Invocation): Promise<number> {
  const options = await offlineOptions(invocation.settings);
  const ended = once(process.stdin, 'end', { signal: invocation.signal }).catch(() => {});
  let opening: Promise<Connection> | undefined;
  let closed: Promise<unknown> | undefined;
  const connect = (): Promise<Connection> => {
    opening ??= new Promise((resolve, reject) => {
      closed = connected(invocation, 'lasting', async (connection) => {
        await loadProjectTemplates(invocation, connection);
        resolve(connection);
        await ended;
      }).catch((error) => {
        opening = undefined;
        reject(error);
      });
    });
    return opening;
  };

  const tools = authoringTools(options, async (work) => (await connect()).repeatable(work));
  const server = serveStdio(() => toolServer(tools, messageOf, authoringInstructions));
  await ended;
  await server.close();
  await closed;
  return ExitCode.ok;
}
