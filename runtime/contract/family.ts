import type { Logger } from 'pino';
import type { z } from 'zod';
import type { Database, Orm } from '../../db/database.ts';
import type { Json, JsonObject } from '../../machines/json.ts';
import type { Limits } from '../../machines/limits.ts';
import type { PipelineNodeConfig } from '../../machines/template/model.ts';
import type { Body } from './body.ts';

/**
 * A folder of `bodies/`, as the runtime sees it. All but `open` works with no engine, which is how templates are
 * checked and compiled.
 *
 * @example
 * export const tickets: Family<Tickets> = {
 *   events: { TicketCreated: defineEvent({ data: z.object({ ticket_id: z.string() }) }) },
 *   bodies: (services) => ({ 'tickets.close': closeTicket(services) }),
 *   open: (host) => ({ services: new Tickets(host) }),
 * };
 */
export interface Family<Services = unknown> {
  /** By name. */
  events?: Record<string, EventDeclaration>;
  /** By key. Only an executing body may call `services`, which gives those of its own engine. */
  bodies?(services: () => Services): Record<string, Body>;
  /** The webhooks that a workspace can have, by name. Each says which events a signed delivery amounts to. */
  webhooks?: Record<string, WebhookReader>;
  /** By the type of input that each resolves when a run starts. They may call `services`. */
  inputTypes?(services: () => Services): Record<string, InputResolver>;
  /** By the key of a body that cannot work in every workspace. They may call `services`. */
  needs?(services: () => Services): Record<string, Need>;
  /** Called once for each engine, whether or not it will use the family. So it does no work, and loads no package. */
  open?(host: FamilyHost): OpenFamily<Services>;
}

export interface OpenFamily<Services> {
  /** For its bodies, for other families and for `api/`. */
  services: Services;
  /** Called when the engine is up, to resume what an earlier one left. */
  start?(): void | Promise<void>;
  /**
   * Called after the commit in which a run ended, or went on after its end, and before anyone who waits hears of it.
   * It sees every run, so it returns at once for those of others. A crash can lose the call, which `start` makes up for.
   */
  runEndedOrRetried?(run: RunNotice): Promise<void> | undefined;
  /** Called when the bodies have stopped. The database is still open. */
  close?(): void | Promise<void>;
}

export interface RunNotice {
  id: string;
  /** Of its template's steps. */
  bodyKeys: readonly string[];
}

/** What one engine gives its families. */
export interface FamilyHost {
  /** An absolute path. */
  readonly home: string;
  readonly logger: Logger;
  readonly limits: Limits;
  /** For the family's own tables, through named queries in `db/`. */
  readonly database: Database;
  /** The engine's time in milliseconds, which tests can simulate. */
  now(): number;
  /** Commits a change to records and the events that tell of it, both or neither. Resolves once the events have acted. */
  transaction<Result>(workspace: string, work: (change: Change) => Promise<Result>): Promise<Result>;
  /** As the engine's method of this name. It cannot be called inside a transaction. */
  completeTask(workspace: string, taskId: string, outcome: { output: unknown } | { error: string }): Promise<void>;
  /** Adds to the totals of a task, its step and its run, whether or not the step's body is executing. */
  addTaskCost(workspace: string, taskId: string, cost: { cents: number; tokens: number }): Promise<void>;
  /** Another family's services. Two families cannot both ask for each other's while they open. */
  servicesOf<Services>(family: Family<Services>): Services;
}

/** A transaction. Use nothing but this inside it: the embedded database has one connection. */
export interface Change {
  readonly orm: Orm;
  /** `runId` names the run that brought the event about, so that a chain of runs and events has an end. */
  publish(event: GivenEvent, cause?: { runId?: string }): Promise<void>;
}

export interface GivenEvent {
  type: string;
  data?: unknown;
}

/** Throws an `invalid-input` error where the payload is not what its event promises. */
export type WebhookReader = (delivery: { event: string | null; payload: Json }) => GivenEvent[];

/** Gives the keys that an input's text adds to the run's input. Throws `not-found` if the text names nothing. */
export type InputResolver = (workspace: string, name: string) => Promise<JsonObject>;

/** Says what the workspace lacks for a step with this config, if anything, and how to supply it. */
export type Need = (workspace: string, config: PipelineNodeConfig) => Promise<string | undefined>;

export interface EventDeclaration<Data = unknown> {
  /** It only checks. The data goes on as it was given, with any further keys, and with `workspace_id`. */
  data: z.ZodType<Data>;
  /** While a run that an event with this key started is unfinished, another starts no run of that template. */
  dedupKey?(data: Data): string | undefined;
}

/** Declares an event, whose data is typed in `dedupKey`. */
export function defineEvent<Data>(event: EventDeclaration<Data>): EventDeclaration {
  return event;
}
