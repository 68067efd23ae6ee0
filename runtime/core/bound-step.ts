import type { IndexedStep } from '../../machines/chart/chart-step.ts';
import { issuesInWords } from '../../machines/errors.ts';
import { isObject } from '../../machines/json.ts';
import { type BodyDeclaration, parseConfig, withDefaults } from '../../machines/template/declaration.ts';
import type { PipelineStep, StepConfig } from '../../machines/template/model.ts';

/** What the core knows of a body: its declaration, and whether it has a `resume`. The core never calls a body. */
export type DeclaredBody = BodyDeclaration & { resume?: unknown };

/** A step, together with this process's body for it and the config that the body sees. */
export interface BoundStep<Body extends DeclaredBody = DeclaredBody> {
  step: IndexedStep;
  body: Body | undefined;
  config: StepConfig;
  /** Whether the body is called again when the step's wait ends. */
  resumes: boolean;
  /** Why the body does not accept the config. The body can have changed since the template was saved. */
  problem?: string;
}

/** A config is parsed once for each step of a template, however many runs execute the step. */
const boundSteps = new WeakMap<PipelineStep, BoundStep>();

export function bindStep<Body extends DeclaredBody>(
  step: IndexedStep,
  source: PipelineStep,
  body: Body | undefined,
): BoundStep<Body> {
  const known = boundSteps.get(source);
  if (known && known.body === body) return known as BoundStep<Body>;
  const bound = parseStep(step, source, body);
  boundSteps.set(source, bound);
  return bound;
}

function parseStep<Body extends DeclaredBody>(
  step: IndexedStep,
  source: PipelineStep,
  body: Body | undefined,
): BoundStep<Body> {
  const config = withDefaults(source.config, body);
  const parsed = body ? parseStoredConfig({ ...source, config }, body) : { config };
  if (parsed.error) {
    const problem = `Its body does not accept its config. ${issuesInWords(parsed.error)}`;
    return { step, body, config, resumes: Boolean(body?.resume), problem };
  }
  const resumes = Boolean(body?.resume) && body?.resumes?.(parsed.config) !== false;
  return { step, body, config: freezeData(parsed.config), resumes };
}

/** Version 0.1.0 stored these extras with any value and ignored them, because their bodies did not have them yet. */
const newerExtras = new Map([
  ['human.gate', ['approvers', 'quorum', 'notStarter', 'show']],
  ['pipeline.condition', ['exact']],
  ['messaging.createSpace', ['submodules']],
]);

/** A newer extra whose value does not fit stays ignored. Saving a template now refuses such a value. */
function parseStoredConfig(step: PipelineStep, body: BodyDeclaration): ReturnType<typeof parseConfig> {
  const parsed = parseConfig(step, body);
  const newer = newerExtras.get(step.bodyKey ?? '');
  if (!parsed.error || !newer) return parsed;
  const refused = parsed.error.issues.flatMap(({ path: [field, name] }) => (field === 'extras' ? [name] : []));
  const kept = Object.entries(step.config.extras ?? {}).filter(
    ([name]) => !(newer.includes(name) && refused.includes(name)),
  );
  return parseConfig({ id: step.id, config: { ...step.config, extras: Object.fromEntries(kept) } }, body);
}

/**
 * All the calls of a step share its config, so its plain data is frozen. An instance of a class, such as a `RegExp`
 * that the body's schema made, is left alone, because it may not work when frozen.
 */
function freezeData<Value>(value: Value): Value {
  const isData = Array.isArray(value) || (isObject(value) && Object.getPrototypeOf(value) === Object.prototype);
  if (isData && !Object.isFrozen(value)) Object.values(Object.freeze(value as object)).forEach(freezeData);
  return value;
}
