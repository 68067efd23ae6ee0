import { z } from 'zod';
import type { WaitOutcome } from '../../machines/chart/wait.ts';
import type { BodyDeclaration } from '../../machines/template/declaration.ts';
import { asJsonSchema, type Schema } from '../../machines/zod-schema.ts';
import type { BodyContext, StepConfig } from './body-context.ts';
import type { StepResult } from './step-result.ts';

export type { WaitOutcome };

export type BodyFunction<Config = unknown> = (ctx: BodyContext<Config>) => StepResult | Promise<StepResult>;

export interface Body<Config = unknown> extends BodyDeclaration<Config & StepConfig> {
  config?: z.ZodType<Config>;
  run: BodyFunction<Config>;
  /** Called when the step's wait ends. Without it, what ended the wait is the step's output. */
  resume?: (ctx: BodyContext<Config>, outcome: WaitOutcome) => StepResult | Promise<StepResult>;
}

/** A body from `defineBody` carries the type of its config as a template writes it. The field never has a value. */
export interface DefinedBody<Written = unknown> extends Body {
  readonly '~written'?: Written;
}

/**
 * Declares a body, whose config is checked when a template is saved and typed in `run`.
 *
 * @example
 * const greet = defineBody({
 *   config: z.object({ extras: z.object({ name: z.string() }) }),
 *   writes: ['greeting'],
 *   run: (ctx) => StepResult.ok({ mutatedState: { greeting: `Hello ${ctx.config.extras.name}` } }),
 * });
 */
export function defineBody<Config = unknown, Written = unknown>(
  body: Omit<Body<Config>, 'config' | 'outputSchema'> & {
    config?: z.ZodType<Config> & { _zod: { input: Written } };
    outputSchema?: Schema;
  },
): DefinedBody<Written> {
  const { outputSchema } = body;
  // The engine parses each step's config with `body.config` before any of these functions sees it.
  return (outputSchema instanceof z.ZodType ? { ...body, outputSchema: asJsonSchema(outputSchema) } : body) as Body;
}

/** Gives the `mutatedState` that puts a value under the step's `outputKey`, if it has one. */
export function outputOf(config: { outputKey?: string }, value: unknown): Record<string, unknown> {
  return config.outputKey === undefined ? {} : { [config.outputKey]: value };
}
