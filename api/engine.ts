import type { Readable } from 'node:stream';
import type { Logger } from 'pino';
import type { CatalogueMethods, CatalogueOptions } from '../bodies/catalogue.ts';
import type { Artifact } from '../machines/artifact.ts';
import type { CheckResult } from '../machines/check/check.ts';
import type { Json, JsonObject } from '../machines/json.ts';
import type { Limits } from '../machines/limits.ts';
import type { LogEntry } from '../machines/log-entry.ts';
import type { PipelineRun, PipelineRunSummary, RunStatus, WaitKind } from '../machines/run.ts';
import type { Issue } from '../machines/template/issue.ts';
import type { PipelineDefinition } from '../machines/template/model.ts';
import type { BackfilledInstant } from '../machines/trigger.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Body, BodyFunction } from '../runtime/contract/body.ts';
import type { AnyPlugin } from '../runtime/contract/plain-types.ts';
import type { Page, PageQuery } from '../runtime/contract/schemas.ts';
import type { Inspect } from '../runtime/inspect.ts';
import type { AgentDefinition, AgentMethods, McpServerDefinition, Team } from './agents.ts';
import type { AuditEntry, AuditFilter } from './audit.ts';
import type { Scope } from './scopes.ts';
import type { RepoDefinition, SpaceMethods } from './spaces.ts';
import type { TriggerMethods, WebhookMethods } from './triggers.ts';

export interface EngineOptions extends CatalogueOptions {
  /** The folder for the embedded database, run folders and checkouts. Default `.runchart`. */
  home?: string;
  /** A PostgreSQL server to use instead of the embedded database. */
  databaseUrl?: string;
  /** Bodies by key, beside the standard ones. */
  bodies?: Record<string, Body | BodyFunction>;
  /** Your own plugins, which are loaded after the catalogue's. */
  plugins?: readonly AnyPlugin[];
  /** The names of the catalogue's plugins to load. Those that they require are loaded too. Default: all of them. */
  catalogue?: readonly string[];
  /** Repositories to register in the workspace `default`. */
  repos?: RepoDefinition[];
  /** The ids of templates, such as built-in ones, to turn on in the workspace `default`. */
  enable?: string[];
  /** Agents and teams that every workspace has, beside those saved in it. */
  agents?: AgentDefinition[];
  teams?: Team[];
  /** MCP servers by name, which an agent gets if its step lists them in `mcpServers`. */
  mcpServers?: Record<string, McpServerDefinition>;
  /** How many bodies execute at once. Default 64. */
  concurrency?: number;
  /** A node's runs move to another node this long after its last heartbeat. Default 10,000. */
  leaseMs?: number;
  /** How long a step may wait for an answer, an event or tasks. Default 24 hours. */
  suspendedStepTimeoutMs?: number;
  /** A secret is read from the file with its name in this folder each time it is used, and else from the environment. */
  secrets?: { dir: string };
  /** Gives a secret each time it is used. If it gives undefined, `secrets.dir` and the environment are asked. */
  secret?: (name: string) => string | undefined;
  /** What starting a template with an unregistered body does. Default `skip`, or `refuse` if `catalogue` is given. */
  unknownBody?: 'skip' | 'refuse';
  /**
   * Which runs this engine executes. With `all`, the default, it executes every unfinished run. With `own`, it executes
   * only the runs that you start or resume through it, with their parents and children.
   */
  moves?: 'all' | 'own';
  /** Deletes runs this many days after they ended. Default: they are kept for ever. */
  retentionDays?: number;
  /** The address at which people reach the console. `run.url` and the links in notices start with it. */
  publicUrl?: string;
  /** Deletes audit entries after this many days. Default: they are kept for ever. */
  auditRetentionDays?: number;
  /** Sends the steps that have `runsOn` to workers. Temporal's own variables give TLS, an API key and the defaults. */
  temporal?: { address?: string; namespace?: string; workerTimeoutMs?: number | string };
  /** Where to post a notice when a gate opens or a run fails. `urlEnv` names the variable that holds the URL. */
  notify?: { on: ('gate' | 'failure')[]; urlEnv: string; format?: 'slack' | 'json' }[];
  /** Keeps artifacts in an S3 bucket, as `s3://<bucket>/<prefix>`. The default is a folder in `home`. */
  artifacts?: { url: string; endpoint?: string; region?: string };
  limits?: Partial<Limits>;
  /** Timers, schedules and timestamps follow this clock. The default is the system's. */
  clock?: Clock;
  /** By default there is no logger, and nothing is printed. */
  logger?: Logger;
  /** An XState inspection observer. It sees the events and snapshots of every run, as this engine commits them. */
  inspect?: Inspect;
}

export type { Page, PageQuery };

export interface SavedTemplate {
  id: string;
  version: number;
  warnings: Issue[];
}

export interface StoredTemplate extends PipelineDefinition {
  version: number;
  isEnabled: boolean;
}

export interface ActorOption {
  /** The name of the person who acts. A gate with `notStarter` refuses the approval of whoever started its run. */
  actor?: string;
}

export interface StartOptions extends ActorOption {
  input?: Record<string, unknown>;
  /** If an unfinished run of the template has this key, `start` returns that run. */
  dedupKey?: string;
  /** If any stored run of the template has this key, `start` returns that run. */
  idempotencyKey?: string;
  dryRun?: boolean;
  /** Executes every step in this engine, whatever `runsOn` says. The run's children and forks do the same. */
  local?: boolean;
}

export interface ForkOptions extends ActorOption {
  /** This step and all that follows it run again. Without it, only the steps that have not settled run. */
  fromStep?: string;
  /** Keys to set in the state, after the kept steps' results. */
  state?: Record<string, unknown>;
  /** Runs on the template's latest version. A step that has changed runs again, with all that follows it. */
  latest?: boolean;
  /** If this run has been forked with this key, `fork` returns that fork. */
  idempotencyKey?: string;
}

export interface RunFilter extends PageQuery {
  templateId?: string;
  status?: RunStatus;
  /** Lists only the runs that have a step waiting for this. */
  waitingFor?: WaitKind;
  parentPipelineRunId?: string;
  /** Top-level keys of the input with their values, which are compared as text. */
  input?: Record<string, string | number | boolean>;
  /** A time, or an age such as `2d`. A run that started at `since` is listed, and one that started at `until` is not. */
  since?: Date | string;
  until?: Date | string;
  startedBy?: string;
}

/** Names up to 1,000 runs, by their ids or by a filter. With `preview`, the runs are listed and not changed. */
export type RunSelection = { ids: string[] } | { filter: Omit<RunFilter, keyof PageQuery>; preview?: boolean };

export interface ChangedRuns {
  items: { id: string; status: RunStatus }[];
  /** The runs that were not changed, each with the error that a call for it alone would have given. */
  refused: { id: string; code: string; message: string }[];
}

/** One event of a run's journal. `seq` counts from 1, and the other fields depend on `type`. */
export interface HistoryEntry {
  seq: number;
  at: string;
  type: string;
  [field: string]: Json;
}

/** An event as a run's XState machine took it, and the snapshot that it led to. */
export interface RunTransition {
  /** With `blocks`, a transition of a block, item or round names its actor. Its `id` is an address such as `test[2]`. */
  actor?: { id: string; sessionId: string; parentSessionId: string };
  /** Only the first transition of a run or of an `actor` has this, which is the machine's config. */
  machine?: JsonObject;
  event: { type: string };
  snapshot: { status: string; value: Json; context: JsonObject };
}

/** A body's declaration as JSON. A list is null where it depends on the step. */
export interface BodyDescription {
  key: string;
  description: string | null;
  /** A JSON Schema. */
  config: JsonObject | null;
  reads: readonly string[] | null;
  writes: readonly string[] | null;
  routes: readonly string[] | null;
  outputKey: string | null;
  endsRun: boolean;
  supportsDryRun: boolean;
}

/** A credential for one workspace's HTTP routes. */
export interface WorkerQueue {
  name: string;
  /** Roughly this many steps wait for any worker of the queue. */
  backlog: number;
  workers: { id: string; lastSeenAt: string }[];
}

export interface Token {
  id: string;
  /** This name is recorded with the answers that are given with the token. */
  name: string;
  workspace: string;
  scopes: Scope[];
  /** A gate's `approvers` can name these groups. */
  groups: string[];
  /** With the scope `work`, the token reaches the calls on these queues. */
  queues?: string[];
  expiresAt: string | null;
  createdAt: string;
  revokedAt: string | null;
}

/** The templates and runs of one workspace. Every refusal is a `RunchartError`. */
export interface Workspace extends TriggerMethods, CatalogueMethods, AgentMethods, SpaceMethods {
  readonly name: string;

  /** Saves YAML or JSON text, or an object. */
  putTemplate(
    template: string | object,
    options?: {
      /** The template must have this id or none. */
      id?: string;
      /** The save is refused unless this is the stored version. 0 means that there must be no such template. */
      ifVersion?: number;
      /** The template stays on or off, unless the value of its `isEnabled` has been edited. */
      keepSwitch?: boolean;
    },
  ): Promise<SavedTemplate>;
  getTemplate(id: string, options?: { version?: number }): Promise<StoredTemplate>;
  /** Returns the text that a template was last saved as, with its comments. An object is returned as YAML. */
  getTemplateSource(id: string): Promise<string>;
  /** `builtIn` gives only the built-in templates that nobody has edited, or with false only the others. */
  listTemplates(query?: PageQuery & { builtIn?: boolean }): Promise<Page<StoredTemplate>>;
  setTemplateEnabled(id: string, enabled: boolean): Promise<void>;
  /** Deletes a template. Its runs are kept, and the unfinished ones continue. */
  deleteTemplate(id: string): Promise<void>;
  /** Returns the config of the XState machine that the template's runs follow. */
  getMachine(id: string, options?: { version?: number }): Promise<JsonObject>;

  /** Resolves once the start is committed. `duplicate` says that a key led to a run that was already there. */
  start(templateId: string, options?: StartOptions): Promise<PipelineRun & { duplicate: boolean }>;
  /** With `at`, this returns the run as it was after the history entry with that `seq`. */
  getRun(id: string, options?: { at?: number }): Promise<PipelineRun>;
  /** Returns the version of the template that a run follows, even if the template has been deleted. */
  getRunTemplate(id: string): Promise<PipelineDefinition>;
  /** Lists runs, newest first. */
  listRuns(filter?: RunFilter): Promise<Page<PipelineRunSummary>>;
  /** Resolves when the run has ended, or with `orSuspended` also when every open step waits. */
  wait(id: string, options?: { orSuspended?: boolean; signal?: AbortSignal }): Promise<PipelineRun>;
  /** Gives the run now and after each change to it or its log, until it ends. A slow reader skips to the latest. */
  watch(id: string, options?: { signal?: AbortSignal }): AsyncIterable<PipelineRun>;
  /** Lists a run's history, oldest first. The cursor is an entry's `seq`, as text. */
  history(id: string, query?: PageQuery): Promise<Page<HistoryEntry>>;
  /** Lists a run's log, oldest first. The cursor is an entry's `seq`, as text. */
  logs(id: string, query?: PageQuery & { stepId?: string; address?: string }): Promise<Page<LogEntry>>;
  /** Lists the files that the run's steps have stored in their latest attempts, in the order of the template. */
  listArtifacts(id: string, query?: PageQuery & { stepId?: string; address?: string }): Promise<Page<Artifact>>;
  /** Opens an artifact. Its `content` fails before its end if it does not match the artifact's checksum. */
  readArtifact(id: string, artifactId: string): Promise<{ name: string; bytes: number; content: Readable }>;
  /** Gives every transition of the run's machine: those of the past, then each as it is committed, until it ends. */
  replay(id: string, options?: { blocks?: boolean; signal?: AbortSignal }): AsyncIterable<RunTransition>;
  /** Retries each run. A filter selects failed runs, unless its `status` is `cancelled`. */
  retryRuns(selection: RunSelection & { actor?: string }): Promise<ChangedRuns>;
  /** Cancels each run. A filter selects unfinished runs. Unlike a second `cancel`, this never stops a run's handlers. */
  cancelRuns(selection: RunSelection): Promise<ChangedRuns>;
  /** Starts a run for each instant that the template's schedules planned from `from` to `to`, unless it has one. */
  backfill(
    templateId: string,
    range: { from: Date | string; to: Date | string; actor?: string },
  ): Promise<{ items: BackfilledInstant[] }>;
  /** Deletes an ended run, with its logs, its artifacts and its folder. */
  deleteRun(id: string): Promise<void>;

  /** Sends an event to one run, which keeps it until a step waits for it. */
  send(id: string, event: { type: string; data?: unknown }): Promise<PipelineRun>;
  /** Resumes every step in the workspace that waits for this event, and gives the runs that it triggered. */
  publish(event: { type: string; data?: unknown }, options?: ActorOption): Promise<{ runIds: string[] }>;
  /** Answers a step that waits at a gate, or for one task of its own. `groups` are those that `actor` is in. */
  submit(
    id: string,
    stepId: string,
    output: unknown,
    options?: { actor?: string; groups?: string[]; opening?: string; idempotencyKey?: string },
  ): Promise<PipelineRun>;
  completeTask(taskId: string, outcome: { output: unknown } | { error: string }): Promise<void>;
  /** A second cancel stops the run's handlers, unless it has `keepHandlers`. */
  cancel(id: string, options?: { keepHandlers?: boolean }): Promise<PipelineRun>;
  /** Runs the rest of a failed or cancelled run, and keeps what settled. A second retry with one key does nothing. */
  retry(id: string, options?: ActorOption & { idempotencyKey?: string }): Promise<PipelineRun>;
  /** Starts a new run that keeps some of this one's work, and gives the new run. */
  fork(id: string, options?: ForkOptions): Promise<PipelineRun>;
  /** Fails one open step. `keepGates` refuses a gate with `continueOnFail`, which the run would go on past. */
  kill(
    id: string,
    stepId: string,
    options?: { keepGates?: boolean; actor?: string; groups?: string[] },
  ): Promise<PipelineRun>;
  /** Makes an engine with `moves: 'own'` execute this run. */
  resume(id: string): Promise<PipelineRun>;

  /** `token` is the secret. Only its hash is kept, so it cannot be shown again. */
  createToken(request: {
    name: string;
    scopes: readonly Scope[];
    groups?: readonly string[];
    queues?: readonly string[];
    /** How long the token lasts, in milliseconds or as a duration such as `90d`. The default is for ever. */
    expires?: number | string;
  }): Promise<Token & { token: string }>;
  /** Lists the tokens, oldest first, including those that were revoked. */
  listTokens(query?: PageQuery): Promise<Page<Token>>;
  revokeToken(id: string): Promise<Token>;
  /** Lists the queues that templates, tokens or workers name, each with its workers and its backlog. */
  listWorkers(): Promise<Page<WorkerQueue>>;
  /** Lists who changed what, newest first. */
  listAudit(filter?: AuditFilter): Promise<Page<AuditEntry>>;
}

/** An engine is also its workspace `default`. */
export interface Engine extends Workspace, WebhookMethods {
  readonly home: string;
  readonly limits: Limits;
  readonly logger: Logger;
  /** With `actor`, whatever is done through the workspace is recorded under that name. */
  workspace(name: string, options?: { actor?: string }): Workspace;
  /** Lists the names of the workspaces in which a template has been saved, in order. */
  listWorkspaces(): Promise<string[]>;
  /**
   * Works like the exported `check`, with this engine's bodies and limits. It saves nothing.
   * `id` is as for `putTemplate`, and `expand` adds the full form to the result.
   */
  check(template: string | object, options?: { id?: string; expand?: boolean }): CheckResult;
  listBodies(): BodyDescription[];
  /** Finds the token that has this secret, in any workspace, unless it was revoked or has expired. */
  verifyToken(secret: string): Promise<Token | undefined>;
  /** Returns the engine's metrics, in Prometheus's text format. */
  metrics(): Promise<string>;
  /** Writes the embedded database, with all workspaces, and the home's artifacts to a .tar.gz file that `runchart restore` reads. */
  backup(file: string, options?: { replace?: boolean }): Promise<void>;
  /**
   * Stops the bodies that are executing, and leaves their runs to the next engine. With `drainMs` it first starts no new
   * step, and lets those that are executing finish for that long. A second call without it ends that wait.
   */
  close(options?: { drainMs?: number }): Promise<void>;
}
