import type { McpServer } from '@agentclientprotocol/sdk/unstable';
import type { Job } from './job.ts';

/**
 * Posts each line of its stdin to our server, and prints the messages that come back as JSON or as events.
 * Since MCP 2026-07-28 a message names its revision, and over HTTP is refused unless headers repeat what it says.
 * A name goes in Base64, since a header cannot hold every character.
 */
const relay = `
require('node:readline').createInterface({ input: process.stdin }).on('line', async (body) => {
  if (!body.trim()) return;
  const headers = {
    Authorization: 'Bearer ' + process.env.RUNCHART_TASK_TOKEN,
    'Content-Type': 'application/json',
    Accept: 'application/json, text/event-stream',
  };
  const { method, params } = JSON.parse(body);
  const revision = params?._meta?.['io.modelcontextprotocol/protocolVersion'];
  if (revision) Object.assign(headers, { 'MCP-Protocol-Version': revision, 'Mcp-Method': method });
  if (revision && params.name) headers['Mcp-Name'] = '=?base64?' + Buffer.from(params.name).toString('base64') + '?=';
  const response = await fetch(process.env.RUNCHART_MCP_URL, { method: 'POST', headers, body });
  for (const [, message] of (await response.text()).matchAll(/(?:^|\\n)(?:data: )?(\\{[^\\n]*)/g)) console.log(message);
});`;

/** Describes our MCP server to an ACP agent. Every agent can start a stdio server, but support for HTTP is optional. */
export function mcpServerFor({ url, token }: Job['mcp'], speaksHttp: boolean): McpServer {
  const name = 'runchart';
  if (speaksHttp) return { type: 'http', name, url, headers: [{ name: 'Authorization', value: `Bearer ${token}` }] };
  const env = [
    { name: 'RUNCHART_MCP_URL', value: url },
    { name: 'RUNCHART_TASK_TOKEN', value: token },
  ];
  return { name, command: process.execPath, args: ['--eval', relay], env };
}
