// The search of a valid template. Its task and its findings are plain data, so it can run on any thread.
import type { CompiledChart } from '../chart/compile.ts';
import type { BodyDeclarations } from '../template/declaration.ts';
import type { Issue } from '../template/issue.ts';
import type { PipelineDefinition } from '../template/model.ts';
import { type BodyFacts, bodyFactsOf } from './body-facts.ts';
import { allows, type Finding } from './finding.ts';
import { flowChecks } from './flow.ts';
import { missingConcurrencyKey } from './missing-concurrency-key.ts';
import { missingKeys } from './missing-keys.ts';
import { CheckModel } from './model.ts';
import { proveRules } from './rules.ts';
import type { Meter } from './scope-model.ts';
import { type Results, search } from './search.ts';
import type { EventKeys } from './starts.ts';

export interface SearchTask {
  definition: PipelineDefinition;
  compiled: CompiledChart;
  bodies: BodyFacts;
  /** Without these, the search only proves the rules. */
  eventKeys: EventKeys | undefined;
}

export function searchTaskOf(
  definition: PipelineDefinition,
  compiled: CompiledChart,
  bodies: BodyDeclarations,
  eventKeys?: EventKeys,
): SearchTask {
  return { definition, compiled, bodies: bodyFactsOf(definition, bodies), eventKeys };
}

export function findingsOf({ definition, compiled, bodies, eventKeys }: SearchTask, meter?: Meter): Finding[] {
  const model = new CheckModel(definition, bodies, compiled, meter);
  return [...proveRules(model), ...(eventKeys ? findMistakes(model, eventKeys) : [])];
}

/** Makes the finding that the search as a whole has stopped short. */
export function unfinishedSearch(message: string): Finding {
  const issue: Issue = { severity: 'error', code: 'unproved', message, path: [] };
  return { issue, place: { path: ['steps'] } };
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
  return [...findings, unfinishedSearch(message)];
}
