import { Chart } from '../../machines/chart/chart.ts';
import { hasBody, type IndexedStep } from '../../machines/chart/chart-step.ts';
import { type CompiledChart, chartFormat } from '../../machines/chart/compile.ts';
import { CheckModel } from '../../machines/check/model.ts';
import { proveRules } from '../../machines/check/rules.ts';
import { issuesInWords, RunchartError } from '../../machines/errors.ts';
import { deepFreeze, isObject, type JsonObject } from '../../machines/json.ts';
import { parseConfig, withDefaults } from '../../machines/template/declaration.ts';
import type { PipelineDefinition, PipelineStep } from '../../machines/template/model.ts';
import { splitTrigger } from '../../machines/trigger.ts';
import type { Body } from '../contract/body.ts';
import type { StepConfig } from '../contract/body-context.ts';

/** A step with the body that this node has for it. */
export interface BoundStep {
  step: IndexedStep;
  body: Body | undefined;
  config: StepConfig;
  /** Why the body does not accept the config. It can have changed since the template was saved. */
  problem?: string;
}

/** One version of a template, ready to run. All of its runs on this node share it. */
export class TemplateVersion {
  readonly definition: PipelineDefinition;
  readonly version: number;
  readonly compiled: CompiledChart;
  readonly chart: Chart;
  /** The steps whose bodies this node lacks. */
  readonly unregistered: readonly PipelineStep[];
  /** The keys of the bodies that it has. */
  readonly bodyKeys: readonly string[];
  /** The keys that only an answer may fill. */
  readonly #answerKeys: ReadonlySet<string>;
  /** The fixed input of its manual trigger. */
  readonly manualInput: JsonObject | undefined;
  readonly #bodies: ReadonlyMap<string, Body>;
  readonly #bound: BoundStep[] = [];
  #unprovedRules: string[] | undefined;
  #withoutBodies: TemplateVersion | undefined;

  constructor(
    definition: PipelineDefinition,
    version: number,
    compiled: CompiledChart,
    bodies: ReadonlyMap<string, Body>,
  ) {
    if (compiled.format > chartFormat) {
      const message = `Version ${version} of "${definition.id}" was compiled by a newer Runchart, to format ${compiled.format}`;
      throw new RunchartError('database-too-new', `${message}. Upgrade Runchart`);
    }
    // Bodies see parts of it, and one run's must not be able to change another's.
    deepFreeze(definition as unknown as JsonObject);
    this.definition = definition;
    this.version = version;
    this.compiled = compiled;
    this.chart = new Chart(compiled);
    this.manualInput = definition.on.map(splitTrigger).find(({ type }) => type === 'manual')?.config.input;
    this.#bodies = bodies;
    const steps = definition.steps.filter(hasBody);
    this.unregistered = steps.filter((step) => !this.#bodyOf(step));
    this.bodyKeys = [...new Set(steps.flatMap((step) => (this.#bodyOf(step) ? (step.bodyKey ?? []) : [])))];
    const gates = steps.filter((step) => this.#bodyOf(step)?.asksForAnswer);
    this.#answerKeys = new Set(gates.flatMap((step) => withDefaults(step.config, this.#bodyOf(step)).outputKey ?? []));
  }

  /** This version, on the chart that a run follows which started with these of its bodies. */
  forRunWith(bodyKeys: readonly string[]): TemplateVersion {
    const { configWithoutBodies: config, ...compiled } = this.compiled;
    if (!config) return this;
    if (this.definition.steps.every((step) => !hasBody(step) || bodyKeys.includes(step.bodyKey ?? ''))) return this;
    this.#withoutBodies ??= new TemplateVersion(this.definition, this.version, { ...compiled, config }, this.#bodies);
    return this.#withoutBodies;
  }

  /** Whether an input under this key would be read as an answer, or as a part of one. */
  standsForAnswer(key: string): boolean {
    for (const answerKey of this.#answerKeys) if (key === answerKey || key.startsWith(`${answerKey}.`)) return true;
    return false;
  }

  /** The rules that do not hold on this node: a step whose body it lacks is skipped, and a join below that fires. */
  get unprovedRules(): readonly string[] {
    if (this.unregistered.length === 0 || this.definition.rules.length === 0) return [];
    const { compiled } = this.forRunWith(this.bodyKeys);
    this.#unprovedRules ??= proveRules(new CheckModel(this.definition, this.#bodies, compiled)).map(
      ({ issue }) => issue.message,
    );
    return this.#unprovedRules;
  }

  bind(step: IndexedStep): BoundStep {
    const bound = this.#bound[step.index] ?? this.#parse(step);
    this.#bound[step.index] = bound;
    return bound;
  }

  #parse(step: IndexedStep): BoundStep {
    const source = this.definition.steps[step.index];
    const body = source && this.#bodyOf(source);
    const config = withDefaults(source?.config ?? {}, body);
    const parsed = body ? parseConfig({ id: step.id, config }, body) : { config };
    if (!parsed.error) {
      const bound = body?.resumes?.(parsed.config) === false ? { ...body, resume: undefined } : body;
      return { step, body: bound, config: freezeData(parsed.config) };
    }
    return { step, body, config, problem: `Its body does not accept its config. ${issuesInWords(parsed.error)}` };
  }

  #bodyOf({ bodyKey }: PipelineStep): Body | undefined {
    return this.#bodies.get(bodyKey ?? '');
  }
}

/** All the calls of a step share its config. What a schema has made of a class, such as a `RegExp`, may not work frozen. */
function freezeData<Value>(value: Value): Value {
  const isData = Array.isArray(value) || (isObject(value) && Object.getPrototypeOf(value) === Object.prototype);
  if (isData && !Object.isFrozen(value)) Object.values(Object.freeze(value as object)).forEach(freezeData);
  return value;
}
