import { z } from 'zod';
import { messageOf } from '../errors.ts';
import type { IssueCode } from './issue.ts';
import type { JsonSchema, PipelineNodeConfig, PipelineStep, StepConfig } from './model.ts';
import { show } from './wording.ts';

/** A body declares keys either as a fixed list or as a function of the step. */
export type StepKeys<Config> = readonly string[] | ((config: Config, stepId: string) => readonly string[]);

/** A body's `lint` reports problems in this form. `path` leads from the step's `config` to the faulty value. */
export interface ConfigProblem {
  severity: 'error' | 'warning';
  code: IssueCode;
  message: string;
  path?: (string | number)[];
}

/**
 * A declaration tells validation, `check` and the console about a body. Its functions get a config that has passed
 * `config`.
 */
export interface BodyDeclaration<Config = StepConfig> {
  description?: string;
  /**
   * This schema describes the fields of a step's `config` that the body uses. The body's own extras are an object under
   * `extras`. If that object is declared, any other extra gets the warning `unknown-extra`.
   */
  config?: z.ZodType;
  /** The body needs these keys, besides those in the step's `inputKeys`. */
  reads?: StepKeys<Config>;
  /** The body renders these texts, so it needs the keys of their placeholders. */
  renders?: StepKeys<Config>;
  /** The body writes these keys, besides the step's `outputKey`. */
  writes?: StepKeys<Config>;
  /** The body can choose these routes. */
  routes?: StepKeys<Config>;
  /** This output key is used if the step names none. */
  outputKey?: string;
  /** This output schema is used if the step has none. */
  outputSchema?: JsonSchema;
  /** Returns true if the output is a list of answers, each of which `outputSchema` describes. */
  gathers?: (config: Config) => boolean;
  /** If this returns false, `resume` is not called, and the step completes in the commit that ends its wait. */
  resumes?: (config: Config) => boolean;
  /** Only a submitted answer may fill the step's `outputKey`, so a run cannot start with input under that key. */
  asksForAnswer?: boolean;
  /** The body waits for a time or an event, so the template's `defaults` do not apply to its steps. */
  waits?: boolean;
  /** The body always ends the run, so its step counts as a terminal. */
  endsRun?: boolean;
  /** The body has agents work in the step's `mode`. A rule with `unchanged` depends on this. */
  runsAgents?: boolean;
  supportsDryRun?: boolean;
  /** `runsOn` leaves the step on the node. This is the default for a plugin's bodies, which may use the database. */
  staysOnNode?: boolean | ((config: Config) => boolean);
  /** Returns the problems in a config that a schema cannot express. */
  lint?: (config: Config) => ConfigProblem[];
}

export type BodyDeclarations = ReadonlyMap<string, BodyDeclaration>;

export function keysOf<Config>(keys: StepKeys<Config> | undefined, config: Config, stepId: string): readonly string[] {
  return typeof keys === 'function' ? keys(config, stepId) : (keys ?? []);
}

/** Returns a step's config as its body sees it, with `extras` present and the body's defaults filled in. */
export function withDefaults(config: PipelineNodeConfig, body: BodyDeclaration | undefined): StepConfig {
  const outputKey = config.outputKey ?? body?.outputKey;
  const outputSchema = config.outputSchema ?? body?.outputSchema;
  return {
    ...config,
    extras: config.extras ?? {},
    ...(outputKey !== undefined && { outputKey }),
    ...(outputSchema !== undefined && { outputSchema }),
  };
}

/**
 * Parses a step's config with its body's schema. Fields that the schema does not mention are kept, so that a body
 * always sees the common fields.
 *
 * A declaration is user code, and can throw. Its functions are called once here, so that a failure becomes an error of
 * this step, and later callers need no try/catch.
 */
export function parseConfig(
  { id, config }: Pick<PipelineStep, 'id' | 'config'>,
  body: BodyDeclaration,
): { config: StepConfig; error?: undefined } | { error: z.ZodError } {
  const whole = withDefaults(config, body);
  let trying = 'config';
  try {
    const result = body.config?.safeParse(whole);
    if (result?.error) return { error: result.error };
    const parsed = result?.data as PipelineNodeConfig | undefined;
    const seen = { ...whole, ...parsed, extras: { ...whole.extras, ...parsed?.extras } };
    for (const field of ['reads', 'renders', 'writes', 'routes'] as const) {
      trying = field;
      const keys = keysOf(body[field], seen, id);
      if (Array.isArray(keys) && keys.every((key) => typeof key === 'string')) continue;
      throw new Error(`it must give a list of texts, and gave ${show(keys)}`);
    }
    for (const field of ['gathers', 'resumes', 'staysOnNode'] as const) {
      trying = field;
      if (typeof body[field] === 'function') body[field](seen);
    }
    return { config: seen };
  } catch (error) {
    return { error: new z.ZodError([{ code: 'custom', path: [], message: declarationFault(trying, error) }]) };
  }
}

export function declarationFault(field: string, error: unknown): string {
  return `its body's declaration fails at "${field}": ${messageOf(error)}`;
}

/** Says whether a step executes on the node even where `runsOn` sends the steps around it to a worker. */
export function staysOnNode(step: Parameters<typeof parseConfig>[0], body: BodyDeclaration): boolean {
  if (typeof body.staysOnNode !== 'function') return body.staysOnNode === true;
  const parsed = parseConfig(step, body);
  return !parsed.error && body.staysOnNode(parsed.config);
}
