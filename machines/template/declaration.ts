import { z } from 'zod';
import { messageOf } from '../errors.ts';
import type { IssueCode } from './issue.ts';
import type { JsonSchema, PipelineNodeConfig, PipelineStep, StepConfig } from './model.ts';
import { show } from './wording.ts';

/** A fixed list, or one that depends on the step. */
export type StepKeys<Config> = readonly string[] | ((config: Config, stepId: string) => readonly string[]);

/** A problem that a body finds in a step's config. `path` leads from `config` to the place. */
export interface ConfigProblem {
  severity: 'error' | 'warning';
  code: IssueCode;
  message: string;
  path?: (string | number)[];
}

/** What validation, `check` and the console know of a body. Its functions get a config that has passed `config`. */
export interface BodyDeclaration<Config = StepConfig> {
  description?: string;
  /**
   * The fields of a step's `config` that the body uses, with its own extras as an object under `extras`.
   * Where that object is declared, any other extra gets the warning `unknown-extra`.
   */
  config?: z.ZodType;
  /** Keys that it needs, besides those in the step's `inputKeys`. */
  reads?: StepKeys<Config>;
  /** The texts that it renders, whose placeholders it therefore needs. */
  renders?: StepKeys<Config>;
  /** Keys that it writes, besides the step's `outputKey`. */
  writes?: StepKeys<Config>;
  /** The routes that it can choose. */
  routes?: StepKeys<Config>;
  /** Used where the step names none. */
  outputKey?: string;
  /** Used where the step has none. */
  outputSchema?: JsonSchema;
  /** Its output is a list of answers, and `outputSchema` describes each of them. */
  gathers?: (config: Config) => boolean;
  /** Where this gives false, the step does without `resume`, and so completes in the commit that ends its wait. */
  resumes?: (config: Config) => boolean;
  /** Only a submitted answer may fill its `outputKey`, so a run cannot start with input under that key. */
  asksForAnswer?: boolean;
  /** It always ends the run, and so counts as a terminal. */
  endsRun?: boolean;
  supportsDryRun?: boolean;
  /** Problems that a schema cannot express. */
  lint?: (config: Config) => ConfigProblem[];
}

export type BodyDeclarations = ReadonlyMap<string, BodyDeclaration>;

export function keysOf<Config>(keys: StepKeys<Config> | undefined, config: Config, stepId: string): readonly string[] {
  return typeof keys === 'function' ? keys(config, stepId) : (keys ?? []);
}

/** A step's config as its body sees it: `extras` is always there, and the body's defaults are filled in. */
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
 * Passes a step's config through its body's schema. What the schema does not mention is kept,
 * so that a body can always see the common fields.
 *
 * The declaration is the user's code too. Each of its functions is tried here, so that one which fails is an error of
 * this step, and whoever has the config can call them unguarded.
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
    for (const field of ['gathers', 'resumes'] as const) {
      trying = field;
      body[field]?.(seen);
    }
    return { config: seen };
  } catch (error) {
    return { error: new z.ZodError([{ code: 'custom', path: [], message: declarationFault(trying, error) }]) };
  }
}

export function declarationFault(field: string, error: unknown): string {
  return `its body's declaration fails at "${field}": ${messageOf(error)}`;
}
