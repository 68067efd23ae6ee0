import { Chart } from '../../machines/chart/chart.ts';
import { hasBody, type IndexedStep, inspectsFiles } from '../../machines/chart/chart-step.ts';
import { type CompiledChart, chartFormat } from '../../machines/chart/compile.ts';
import type { Finding } from '../../machines/check/finding.ts';
import { findingsOf, type SearchTask, searchTaskOf } from '../../machines/check/findings.ts';
import { RunchartError } from '../../machines/errors.ts';
import { deepFreeze, type JsonObject } from '../../machines/json.ts';
import { withDefaults } from '../../machines/template/declaration.ts';
import type { PipelineDefinition, PipelineStep } from '../../machines/template/model.ts';
import { checkoutBodyKey, NearestCheckouts } from '../../machines/template/nearest-checkout.ts';
import type { Scope, ScopeStep } from '../../machines/template/scopes.ts';
import { scopesOf } from '../../machines/template/scopes.ts';
import { splitTrigger, type TriggerConfig } from '../../machines/trigger.ts';
import type { BoundStep, DeclaredBody } from './bound-step.ts';
import { bindStep } from './bound-step.ts';

/** One version of a template, ready to run. All of its runs on this node share it. */
export class TemplateVersion {
  readonly definition: PipelineDefinition;
  readonly version: number;
  readonly compiled: CompiledChart;
  /** The names of the secrets that the template or any of its steps lists. Every log masks all of them. */
  readonly secrets: readonly string[];
  readonly scopes: readonly Scope[];
  /** This is present if the template has a checkout. */
  readonly checkouts: NearestCheckouts | undefined;
  /** The steps of all scopes, by their `number`. */
  readonly #sources: readonly ScopeStep[];
  /** The steps whose bodies this node lacks, and which no worker would execute. */
  readonly unregistered: readonly PipelineStep[];
  /** The keys of those of its bodies that this node has. */
  readonly bodyKeys: readonly string[];
  /** The keys that only an answer may fill. */
  readonly #answerKeys: ReadonlySet<string>;
  /** This is its `manual` entry of `on`, if that changes or tests what a caller gives. */
  readonly manualTrigger: TriggerConfig | undefined;
  readonly #bodies: ReadonlyMap<string, DeclaredBody>;
  #chart: Chart | undefined;
  #queues: readonly string[] | undefined;
  #unprovedRules: string[] | undefined;
  #withoutBodies: TemplateVersion | undefined;

  constructor(
    definition: PipelineDefinition,
    version: number,
    compiled: CompiledChart,
    bodies: ReadonlyMap<string, DeclaredBody>,
  ) {
    if (compiled.format > chartFormat) {
      const message = `Version ${version} of "${definition.id}" was compiled by a newer Runchart, to format ${compiled.format}`;
      throw new RunchartError('database-too-new', `${message}. Upgrade Runchart`);
    }
    // Bodies see the definition, and a body of one run must not be able to change it for another.
    deepFreeze(definition as unknown as JsonObject);
    this.definition = definition;
    this.version = version;
    this.compiled = compiled;
    const manual = definition.on.map(splitTrigger).find(({ type }) => type === 'manual')?.config;
    this.manualTrigger = manual?.input || manual?.if || manual?.with ? manual : undefined;
    this.#bodies = bodies;
    this.scopes = scopesOf(definition);
    this.#sources = this.scopes.flatMap((scope) => scope.all);
    this.secrets = [
      ...new Set([...definition.secrets, ...this.#sources.flatMap(({ config }) => config.secrets ?? [])]),
    ];
    const steps = this.#sources.filter(hasBody);
    this.unregistered = steps.filter((step) => !this.#bodyOf(step) && !step.placement);
    this.bodyKeys = [...new Set(steps.flatMap((step) => (this.#bodyOf(step) ? (step.bodyKey ?? []) : [])))];
    this.checkouts = this.bodyKeys.includes(checkoutBodyKey) ? new NearestCheckouts(this.scopes) : undefined;
    const gates = steps.filter((step) => this.#bodyOf(step)?.asksForAnswer);
    this.#answerKeys = new Set(gates.flatMap((step) => withDefaults(step.config, this.#bodyOf(step)).outputKey ?? []));
  }

  /** The machine is most of a version's cost, and saving or showing a template does not need it. */
  get chart(): Chart {
    this.#chart ??= new Chart(this.compiled);
    return this.#chart;
  }

  /** The queues whose workers execute some of its steps. */
  get queues(): readonly string[] {
    if (this.#queues) return this.#queues;
    const remote = this.chart.scopes.steps.filter((step) => step.executesOnWorker || inspectsFiles(step));
    this.#queues = [...new Set(remote.flatMap(({ placement }) => placement?.queue ?? []))];
    return this.#queues;
  }

  /** Gives this version with the chart for a run that started with only these bodies registered. */
  forRunWith(bodyKeys: readonly string[]): TemplateVersion {
    const { configWithoutBodies: config, ...compiled } = this.compiled;
    if (!config) return this;
    if (this.#sources.every((step) => !hasBody(step) || step.placement || bodyKeys.includes(step.bodyKey ?? '')))
      return this;
    this.#withoutBodies ??= new TemplateVersion(this.definition, this.version, { ...compiled, config }, this.#bodies);
    return this.#withoutBodies;
  }

  /** Whether an input under this key would be read as an answer, or as a part of one. */
  standsForAnswer(key: string): boolean {
    for (const answerKey of this.#answerKeys) if (key === answerKey || key.startsWith(`${answerKey}.`)) return true;
    return false;
  }

  /** Describes the rules that break on this node, where a step whose body is missing is skipped and a join after it runs. */
  get unprovedRules(): readonly string[] {
    if (!this.#unprovedRules) {
      const task = this.proofTask();
      this.recordProofs(task ? findingsOf(task) : []);
    }
    return this.#unprovedRules ?? [];
  }

  /** Gives the search that `unprovedRules` needs, if it needs one, so that it can be made ahead and on another thread. */
  proofTask(): SearchTask | undefined {
    if (this.unregistered.length === 0 || this.definition.rules.length === 0) return undefined;
    return searchTaskOf(this.definition, this.forRunWith(this.bodyKeys).compiled, this.#bodies);
  }

  recordProofs(findings: readonly Finding[]): void {
    this.#unprovedRules = findings.map(({ issue }) => issue.message);
  }

  /** Returns the part of the template that a step of the chart was compiled from. */
  sourceOf(step: IndexedStep): ScopeStep {
    return this.#sources[step.number] as ScopeStep;
  }

  bind(step: IndexedStep): BoundStep {
    const source = this.sourceOf(step);
    return bindStep(step, source, this.#bodyOf(source));
  }

  #bodyOf({ bodyKey }: PipelineStep): DeclaredBody | undefined {
    return this.#bodies.get(bodyKey ?? '');
  }
}
