import type { CompiledChart } from '../chart/compile.ts';
import { RunchartError } from '../errors.ts';
import type { BodyDeclarations } from '../template/declaration.ts';
import type { Issue } from '../template/issue.ts';
import { type LoadedTemplate, type LoadOptions, loadTemplate } from '../template/load.ts';
import type { PipelineDefinition } from '../template/model.ts';
import { inTextOrder, refusal } from '../template/report.ts';
import { at } from '../template/written.ts';
import { allows, type Finding, placed } from './finding.ts';
import { flowChecks } from './flow.ts';
import { missingConcurrencyKey } from './missing-concurrency-key.ts';
import { missingKeys } from './missing-keys.ts';
import { CheckModel } from './model.ts';
import { proveRules } from './rules.ts';
import { type Results, search } from './search.ts';
import type { EventKeys } from './starts.ts';

export interface CheckResult {
  /** This is true if there is no error, though there may be warnings. */
  ok: boolean;
  /** The issues are in the order of the text. */
  issues: Issue[];
  /**
   * This is the template in the full form, if that was asked for and the template loads. Its rules may still be broken.
   */
  template?: PipelineDefinition;
}

export interface CheckOptions extends LoadOptions {
  eventKeys: EventKeys;
  expand?: boolean;
}

/** Validates a template and, if it is valid, searches its chart for mistakes. Problems are returned, not thrown. */
export function checkTemplate(source: string | object, options: CheckOptions): CheckResult {
  let template: PipelineDefinition | undefined;
  const result = resultOf(() => {
    const loaded = loadTemplate(source, options);
    template = loaded.definition;
    const model = new CheckModel(loaded.definition, options.bodies);
    return withFindings(loaded, [...proveRules(model), ...findMistakes(model, options.eventKeys)]);
  });
  return options.expand && template ? { ...result, template } : result;
}

export function validateTemplate(source: string | object, options: LoadOptions): CheckResult {
  return resultOf(() => loadTemplate(source, options).warnings);
}

/** Throws `invalid-template` unless every rule of the template is proved for this chart. */
export function requireProofs(loaded: LoadedTemplate, bodies: BodyDeclarations, chart: CompiledChart): void {
  if (loaded.definition.rules.length === 0) return;
  const findings = proveRules(new CheckModel(loaded.definition, bodies, chart));
  if (findings.length > 0) throw refusal(withFindings(loaded, findings));
}

function findMistakes(model: CheckModel, events: EventKeys): Finding[] {
  const checks = [...flowChecks(model), ...missingKeys(model, events)];
  const questions = checks.flatMap((check) => check.questions);
  const byGraph = model.graphs.map((graph) =>
    search(
      model.of(graph),
      questions.flatMap(([about, question]) => (about === graph ? question : [])),
    ),
  );
  const results: Results = {
    paths: new Map(byGraph.flatMap(({ paths }) => [...paths])),
    preemptedByEnd: new Set(byGraph.flatMap(({ preemptedByEnd }) => [...preemptedByEnd])),
    isComplete: byGraph.every(({ isComplete }) => isComplete),
  };
  const findings = checks.flatMap(({ findingFrom }) => findingFrom(results) ?? []);
  findings.push(...missingConcurrencyKey(model, events));
  if (results.isComplete || model.nodes.some((node) => allows(node, 'unproved'))) return findings;
  const message =
    'The search met its limit, as too many choices matter at the same time, so there may be findings that it missed. ' +
    'Rules are proved apart from it. Bring branches together with joins sooner, or add extras.allow: [unproved] to any step.';
  const issue: Issue = { severity: 'error', code: 'unproved', message, path: [] };
  return [...findings, { issue, place: ({ template }) => at(template, 'steps') }];
}

function withFindings({ warnings, written }: LoadedTemplate, findings: readonly Finding[]): Issue[] {
  return inTextOrder([...warnings, ...findings.map((finding) => placed(finding, written))]);
}

function resultOf(examine: () => Issue[]): CheckResult {
  try {
    const issues = examine();
    return { ok: issues.every(({ severity }) => severity !== 'error'), issues };
  } catch (error) {
    if (error instanceof RunchartError && error.issues) return { ok: false, issues: error.issues };
    throw error;
  }
}
