import type { SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk/unstable';
import type { ToolKind } from '../../../machines/template/model.ts';

/** Says how an agent is about to be used. */
export interface Launch {
  folder: string;
  env: Readonly<Record<string, string>>;
  /** The agent must ask before it uses a tool of these kinds, so that it can be refused. */
  forbidden: readonly ToolKind[];
  /** The step's own `tools` forbid these. The rest of `forbidden` comes from its mode. */
  forbiddenByStep: readonly ToolKind[];
  model: string | undefined;
  /** The agent may obey the settings that it finds in its folder, which can run commands. */
  trustFolder: boolean;
  /** Writes a file that lasts as long as the agent's program, and returns its path. */
  writeFile(name: string, content: string): string;
}

/** Holds what an agent needs, beyond its harness, to behave as a `Launch` says. */
export interface Setup {
  /** These follow the harness's command. */
  args?: string[];
  env?: Record<string, string>;
  /** These fields replace or join those of the request that opens the session. */
  session?: { cwd?: string; _meta?: Record<string, unknown> };
  /** The session is put in this mode of the agent's own. */
  modeId?: string;
  /** It is given our MCP server as a program, although it says that it speaks HTTP. */
  needsRelay?: boolean;
}

/** An agent's names for its tools, by their kind. */
export type ToolNames = Partial<Record<ToolKind, string[]>>;

export function namesOf(tools: ToolNames, kinds: readonly ToolKind[]): string[] {
  return kinds.flatMap((kind) => tools[kind] ?? []);
}

/** Reads a variable that holds settings as JSON, so that ours can be added to the user's. */
export function settingsIn(env: Launch['env'], name: string): Record<string, object | undefined> {
  try {
    return JSON.parse(env[name] || '{}');
  } catch (cause) {
    throw new Error(`was not started, because its variable ${name} does not hold JSON`, { cause });
  }
}

/** Describes a coding agent that Runchart has been tested with. */
export interface KnownAgent {
  name: string;
  /** A harness's command is recognised by this program's name, or by the npm package that it comes in. */
  program: string;
  package: string;
  /** The agent calls these hosts for its model and to renew its sign-in. */
  apiHosts: readonly string[];
  /** Each of these variables can hold the URL of another server for its model. */
  baseUrlVariables: readonly string[];
  /** These files hold its sign-in and the settings that choose it. They are relative to `HOME`, and may be missing. */
  signInPaths: readonly string[];
  /** Tells the user how to sign it in. It is a sentence without its full stop. */
  signIn: string;
  /** Throws if the agent cannot work as it is asked to. The message goes on from "The agent "x" …". */
  setUp(launch: Launch): Setup;
  /** Returns the MCP server that a tool call goes to, where the agent says that in a way of its own. */
  mcpServerOf?(call: ToolCallUpdate): string | undefined;
  /** Says whether an update means that the turn has failed, although it will end as if it had not. */
  isFailure?(update: SessionUpdate): boolean;
  /** Says whether a message comes from the agent's program and not from its model, and so is never an answer. */
  isNotice?(update: SessionUpdate): boolean;
}
