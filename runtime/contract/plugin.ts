import type { PgTable } from 'drizzle-orm/pg-core';
import type { Logger } from 'pino';
import type { z } from 'zod';
import type { Database, Orm } from '../../db/database.ts';
import type { Json, JsonObject } from '../../machines/json.ts';
import type { Limits } from '../../machines/limits.ts';
import type { PipelineNodeConfig } from '../../machines/template/model.ts';
import type { AgentTool } from './agent-tool.ts';
import type { Body } from './body.ts';
import type { Operation } from './operation.ts';
import type { AnyPlugin } from './plain-types.ts';

/**
 * What a plugin adds to an engine. Templates are checked with no engine, so everything but `open` and `tools` must work
 * without one. That is why `services` is passed as a function: call it only while a body or resolver executes.
 */
export interface PluginDefinition<Services, Options, Operations> {
  /** The database records the plugin's tables and migrations under this name, so it must never change. */
  name: string;
  /** The plugins whose services, tables or bodies this one uses. An engine that loads this one loads them too. */
  requires?: readonly AnyPlugin[];
  /** Validates what `plugin.with(options)` was given, or `{}`. The result is passed to `open`. */
  options?: z.ZodType<Options>;
  /** The plugin's tables, each declared with `runchartSchema.table`. */
  tables?: readonly PgTable[];
  /** SQL scripts that create and alter the tables. Each is applied once, in order, so only ever append to this list. */
  migrations?: readonly string[];
  /** The events that the plugin publishes, by name. */
  events?: Record<string, EventDeclaration>;
  /** The webhooks that a workspace can enable, by name. */
  webhooks?: Record<string, WebhookReader>;
  /** The templates that every workspace is given. */
  templates?: readonly PluginTemplate[];
  /** Each becomes a method of every workspace and, if it has one, an HTTP route. Its `service` is the plugin's services. */
  operations?: Operations;
  /** The plugin's bodies, by key. */
  bodies?(services: () => Services): Record<string, Body>;
  /** Resolvers that expand a run's inputs when it starts, by the input type that each one handles. */
  inputTypes?(services: () => Services): Record<string, InputResolver>;
  /** Checks that keep one of the plugins' templates from starting in a workspace that lacks something, by body key. */
  needs?(services: () => Services): Record<string, Need>;
  /** The MCP tools that the plugin offers to agents, by name. */
  tools?(services: Services): Record<string, AgentTool>;
  /** Called once for each engine, even one that never uses the plugin, so it should do no slow work. */
  open?(host: PluginHost, options: Options): OpenPlugin<Services>;
}

export interface Plugin<Services = unknown, Options = unknown, Operations = readonly Operation[]>
  extends PluginDefinition<Services, Options, Operations> {
  /** What `with` was given. The engine validates it. */
  readonly givenOptions?: unknown;
  /** Returns the same plugin with these options. */
  with(options: Partial<Options>): Plugin<Services, Options, Operations>;
}

/**
 * Declares a plugin, to be passed to `createEngine({ plugins })` or listed in `runchart.yaml`.
 *
 * @example
 * export default definePlugin({
 *   name: 'counter',
 *   open: () => ({ services: { count: 0 } }),
 *   bodies: (services) => ({
 *     'counter.next': defineBody({ run: () => StepResult.ok({ mutatedState: { count: ++services().count } }) }),
 *   }),
 * });
 */
export function definePlugin<Services = undefined, Options = unknown, Operations extends readonly Operation[] = []>(
  definition: PluginDefinition<Services, Options, Operations> & { operations?: readonly Operation<Services>[] },
): Plugin<Services, Options, Operations> {
  const plugin: Plugin<Services, Options, Operations> = {
    ...definition,
    with: (givenOptions) => ({ ...plugin, givenOptions }),
  };
  return plugin;
}

export interface PluginTemplate {
  /** A YAML file. Its name, without the extension, is the template's id. */
  file: URL;
  /** Whether the template's schedule is switched on whenever a workspace is seeded. By default it starts off. */
  keepsSchedule?: boolean;
}

export interface OpenPlugin<Services> {
  /** The state and helpers that the plugin's bodies, tools and operations share within one engine. */
  services: Services;
  /** Called when the engine is up, to resume work that an earlier engine left. */
  start?(): void | Promise<void>;
  /**
   * Called after the commit in which a run ended or was retried, before anyone who waits for the run hears of it.
   * It is called for every run, so it should return at once for those that do not concern the plugin.
   * A crash can lose the call, so `start` must catch up.
   */
  runEndedOrRetried?(run: RunNotice): Promise<void> | undefined;
  /** Copies a checkout's worktree for a fork. Only the built-in plugin that has `pipeline.checkout` needs this. */
  copyCheckout?(from: string, to: string): Promise<void>;
  /** Called when the bodies have stopped. The database is still open. */
  close?(): void | Promise<void>;
}

export interface RunNotice {
  id: string;
  /** The body keys of the steps in the run's template. */
  bodyKeys: readonly string[];
}

/** What one engine gives its plugins. No method that returns a promise may be called inside `transaction`. */
export interface PluginHost {
  /** The engine's folder, as an absolute path. */
  readonly home: string;
  readonly logger: Logger;
  readonly limits: Limits;
  /** The engine's database, in which a plugin should write only to its own tables. */
  readonly database: Database;
  /** The tools that all plugins offer to agents, by name. It is complete once every plugin is open. */
  readonly agentTools: ReadonlyMap<string, AgentTool>;
  /** Gives the present value of one of the engine's secrets. */
  secret(name: string): string | undefined;
  /** The engine's time in milliseconds, which tests can simulate. */
  now(): number;
  /** Commits a change to tables together with its events, both or neither. It resolves once the events have acted. */
  transaction<Result>(workspace: string, work: (change: Change) => Promise<Result>): Promise<Result>;
  /** Throws the error with which saving this template would be refused as malformed. It saves nothing. */
  validateTemplate(template: string | object): void;
  putTemplate(workspace: string, template: string | object): Promise<{ id: string }>;
  /** Throws `not-found` if there is no such template. */
  deleteTemplate(workspace: string, id: string): Promise<void>;
  /** Starts a run as `engine.start` does, and returns its id. */
  startRun(
    workspace: string,
    templateId: string,
    options: { input?: object; dedupKey?: string; actor?: string },
  ): Promise<string>;
  completeTask(workspace: string, taskId: string, outcome: { output: unknown } | { error: string }): Promise<void>;
  /** Adds to the totals of a task, its step and its run, whether or not the step's body is executing. */
  addTaskCost(workspace: string, taskId: string, cost: { cents: number; tokens: number }): Promise<void>;
  /** Returns the services of a plugin that this one `requires`. */
  servicesOf<Services, Options>(plugin: Plugin<Services, Options>): Services;
}

/** A transaction. Use nothing but this inside it, because the embedded database has only one connection. */
export interface Change {
  readonly orm: Orm;
  /** Publishes an event. `runId` names the run that caused it, so that a chain of runs and events has an end. */
  publish(event: GivenEvent, cause?: { runId?: string }): Promise<void>;
  /** Sends an event to one run, which keeps it until a step waits for it. */
  sendToRun(runId: string, event: GivenEvent): Promise<void>;
  /** Cancels a run, unless it has ended. */
  cancelRun(runId: string): Promise<void>;
}

export interface GivenEvent {
  type: string;
  data?: unknown;
}

/** Returns the events that a signed delivery amounts to. It throws `invalid-input` if the payload is malformed. */
export type WebhookReader = (delivery: { event: string | null; payload: Json }) => GivenEvent[];

/** Gives the keys that an input's text adds to the run's input. Throws `not-found` if the text names nothing. */
export type InputResolver = (workspace: string, name: string) => Promise<JsonObject>;

/** Says what the workspace lacks for a step with this config, if anything, and how to supply it. */
export type Need = (workspace: string, config: PipelineNodeConfig) => Promise<string | undefined>;

export interface EventDeclaration<Data = unknown> {
  /** The schema only validates. Listeners get the data as it was published, with `workspace_id` added. */
  data: z.ZodType<Data>;
  /** An event starts no run of a template while a run that an event with the same key started is unfinished. */
  dedupKey?(data: Data): string | undefined;
}

/** Declares an event, whose data is typed in `dedupKey`. */
export function defineEvent<Data>(event: EventDeclaration<Data>): EventDeclaration {
  return event;
}
