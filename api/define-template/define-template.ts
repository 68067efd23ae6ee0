import { RunchartError } from '../../machines/errors.ts';
import { isObject } from '../../machines/json.ts';
import type { PipelineRun } from '../../machines/run.ts';
import { asJsonSchema } from '../../machines/zod-schema.ts';
import type { EngineOptions, StartOptions, Workspace } from '../engine.ts';
import type { CheckedTemplate } from './checked.ts';
import type { InputOf, StateOf } from './run-types.ts';

/** A run whose input and state have the types that its template gives them. */
export type TypedRun<Input, State> = Omit<PipelineRun, 'input' | 'state'> & { input: Input; state: State };

/** The fields are plain JSON. The two methods are not enumerable, so they are never saved. */
export interface DefinedTemplate<Input, State> {
  readonly id: string;
  /** Starts a run of the template, which must have been saved in this workspace. */
  start(
    workspace: Pick<Workspace, 'start'>,
    options?: Omit<StartOptions, 'input'> & { input?: Input },
  ): Promise<TypedRun<Input, State> & { duplicate: boolean }>;
  /** Gives a run its types. It throws if the run is one of another template. */
  typed(run: PipelineRun): TypedRun<Input, State>;
}

/**
 * Has the compiler check a template, and replaces its zod schemas with JSON Schemas. `bodies` only gives types, so the
 * engine, `check` and `testPaths` need those bodies too.
 *
 * @example
 * const ship = defineTemplate({ id: 'ship', steps: [{ id: 'test', run: 'npm test' }] });
 * await engine.putTemplate(ship);
 * await ship.start(engine);
 */
export function defineTemplate<
  const Template,
  Bodies extends NonNullable<EngineOptions['bodies']> = Record<never, never>,
>(
  template: Template extends CheckedTemplate<Template, Bodies> ? Template : NoInfer<CheckedTemplate<Template, Bodies>>,
  _options?: { bodies?: Bodies },
): DefinedTemplate<InputOf<Template>, StateOf<Template>> {
  const defined = withJsonSchemas(template, []) as DefinedTemplate<InputOf<Template>, StateOf<Template>>;
  const start = (workspace: Pick<Workspace, 'start'>, options?: StartOptions): unknown =>
    workspace.start(defined.id, options);
  const typed = (run: PipelineRun): PipelineRun => {
    if (run.templateId === defined.id) return run;
    throw new RunchartError('invalid-input', `Run ${run.id} is one of "${run.templateId}", not of "${defined.id}"`);
  };
  return Object.defineProperties(defined, { start: { value: start }, typed: { value: typed } });
}

/** A value that is not JSON, such as a date or a cycle, is left as it is for the loader to refuse. */
function withJsonSchemas(value: unknown, ancestors: readonly unknown[]): unknown {
  if (ancestors.includes(value)) return value;
  const convert = (member: unknown): unknown => withJsonSchemas(member, [...ancestors, value]);
  if (Array.isArray(value)) return value.map(convert);
  if (!isObject(value) || Object.getPrototypeOf(value) !== Object.prototype) return asJsonSchema(value);
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, convert(member)]));
}
