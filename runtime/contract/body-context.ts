import type { Json, JsonObject } from '../../machines/json.ts';
import type { Limits } from '../../machines/limits.ts';
import type { Placeholder } from '../../machines/placeholders.ts';
import type { PipelineDefinition, StepConfig } from '../../machines/template/model.ts';
import type { Schema } from '../../machines/zod-schema.ts';

export type { StepConfig };

export interface RenderOptions {
  /** Values that come before the state's, such as a list's current item. */
  values?: JsonObject;
  /** Applied to each value's text, for example `encodeURIComponent`. */
  encode?: (text: string) => string;
  /** Allows `{{$secret.NAME}}`. */
  secrets?: boolean;
  /** Renders a placeholder with no value as empty text, where it would otherwise throw. */
  lenient?: boolean;
}

export interface TaskRequest {
  prompt?: string;
  /** What the task's output must satisfy. */
  schema?: Schema;
  /** Whom it is for. Tasks can be listed by this name. */
  assignee?: string;
  /** Anything else that whoever does the task should know. It must be JSON. */
  [detail: string]: unknown;
}

export interface ChildOptions {
  input?: Record<string, unknown>;
  /** Leaves out input under the keys of the child's gates, which would otherwise refuse the start. */
  dropAnswers?: boolean;
}

/** All that a body can see and do. Its methods may be taken off it: `async ({ render }) => …`. */
export interface BodyContext<Config = unknown> {
  readonly runId: string;
  readonly stepId: string;
  readonly workspaceId: string;
  /** Counted from 1. */
  readonly attempt: number;
  /** It is frozen, since every call of the step shares it. */
  readonly config: Config & StepConfig;
  /** The run's state when this call began. It is frozen: write through `mutatedState`. */
  readonly state: JsonObject;
  readonly input: JsonObject;
  /** What the result that this call resumes from left for it. */
  readonly memo: Json | undefined;
  readonly dryRun: boolean;
  /** Aborts on a timeout, when the run ends and when the engine closes. */
  readonly signal: AbortSignal;
  /** The same on every attempt and retry of this step in this run. */
  readonly idempotencyKey: string;
  readonly template: PipelineDefinition;
  readonly limits: Limits;
  /** The engine's folder, as an absolute path. */
  readonly home: string;

  /** The engine's time in milliseconds, which tests can simulate. */
  now(): number;
  /** Creates and names the folder that all of the run's steps share. */
  runDir(): string;
  /** Where the step works: its `cwd`, else the template's, else its nearest checkout, else `runDir()`. */
  workDir(): string;
  /** A secret that the template or the step lists in `secrets`. Throws if it is not listed, or is unset. */
  secret(name: string): string;
  /** A secret that the body itself needs, such as `GITHUB_TOKEN`. It need not be listed, so take no name from a template. */
  engineSecret(name: string): string | undefined;
  /** The folder that the engine reads secrets from, if it has one. A body that makes a sandbox must hide it. */
  readonly secretsDir?: string;
  /** Hides this text in the step's log and error, as the template's secrets are. */
  mask(text: string): void;
  /** A key or dotted path from the state, else the input. */
  read(key: string): Json | undefined;
  /** Fills in placeholders. Throws, naming the key, if one has no value. */
  render(text: string, options?: RenderOptions): string;
  /** One placeholder's value, or undefined where it renders empty. Throws as `render` does. */
  resolve(placeholder: Placeholder, options?: RenderOptions): Json | undefined;
  /** Adds a line to the step's log. With a stream's name, adds the text as it is, for output that comes in chunks. */
  log(text: string, stream?: 'stdout' | 'stderr'): void;
  /** Shows how far the step is. Any small JSON value will do. */
  progress(value: unknown): void;
  addCost(cost: { cents?: number; tokens?: number }): void;
  /** Adds a sentence to the run's `warnings`, unless it is there. */
  warn(text: string): void;
  /** Publishes an event to the workspace. */
  publish(event: { type: string; data?: unknown }): Promise<void>;
  /** Gives an id to wait for. The task is stored with the result that suspends this step. */
  createTask(request?: TaskRequest): string;
  /** Gives an id to wait for. The child starts with the result that suspends this step; its output is its state. */
  startChild(templateId: string, options?: ChildOptions): string;
}
