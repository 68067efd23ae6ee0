// These are the user's own MCP servers, which a step can hand to its agent.

import { resolve } from 'node:path';
import type { McpServer } from '@agentclientprotocol/sdk/unstable';
import { RunchartError } from '../../machines/errors.ts';
import { asText, own } from '../../machines/json.ts';
import type { SecretSource } from '../../runtime/contract/secrets.ts';
import type { McpServerDefinition } from './definitions.ts';
import { readSecret } from './secrets.ts';

export type McpServers = Readonly<Record<string, McpServerDefinition>>;

export function requireServer(servers: McpServers, name: string): McpServerDefinition {
  const server = own(servers, name);
  if (server) return server;
  const names = Object.keys(servers);
  const known = names.length > 0 ? ` (there are: ${names.join(', ')})` : '';
  const message = `There is no MCP server ${JSON.stringify(name)}${known}. Add it under "mcpServers" in runchart.yaml`;
  throw new RunchartError('not-found', message);
}

/** Describes a server as ACP does. The description holds `secrets`, which must be masked. */
export function describeServer(
  servers: McpServers,
  name: string,
  secret: SecretSource,
): { server: McpServer; secrets: string[] } {
  const definition = requireServer(servers, name);
  if ('url' in definition) {
    const secrets = definition.tokenSecret ? [readSecret(definition.tokenSecret, secret)] : [];
    const headers = secrets.map((token) => ({ name: 'Authorization', value: `Bearer ${token}` }));
    return { server: { type: 'http', name, url: definition.url, headers }, secrets };
  }
  const [program = '', ...args] = definition.command;
  const granted = (definition.secrets ?? []).map((each) => ({ name: each, value: readSecret(each, secret) }));
  const plain = Object.entries(definition.env ?? {}).map(([each, value]) => ({ name: each, value: asText(value) }));
  // Resolved from the checkout, a relative path could name a file that a pull request's author wrote.
  const command = program.includes('/') ? resolve(program) : program;
  return { server: { name, command, args, env: [...plain, ...granted] }, secrets: granted.map(({ value }) => value) };
}
